from copas.cli import main

main()
