"""All of Ray, and the store. A folder is named for the process that runs it.

`client` runs in a gateway, `actor` in a room actor, `directory` in the directory and `thinkers` in
a thinker. They share `protocol`, `store`, `ray_internals` and the two files beside this one.
"""
