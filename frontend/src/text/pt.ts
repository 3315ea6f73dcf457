// The Portuguese catalogue. Its shape is the type that every other language must fill.
import { type Card, rankOf, type Suit, suitOf } from "../cards/cards";
import type { Ending, Stay } from "../net/session";
import type { EventView, RoomView } from "../protocol";

const SUITS: Record<Suit, string> = { C: "paus", D: "ouros", H: "copas", S: "espadas" };
const RANKS = "dois três quatro cinco seis sete oito nove dez valete dama rei ás".split(" ");

// Not Intl.PluralRules, whose Portuguese would give "0 ponto".
const count = (n: number, one: string, many = `${one}s`) => `${n} ${n === 1 ? one : many}`;
const points = (n: number) => count(n, "ponto");
const list = (items: string[]) => new Intl.ListFormat("pt-BR").format(items);
const card = (card: Card) => `${RANKS[rankOf(card)]} de ${SUITS[suitOf(card)]}`;

export const pt = {
  card,
  points,
  close: "Fechar",
  cancel: "Cancelar",
  you: "Você",
  chair: (seat: number) => `Cadeira ${seat}`,
  round: (n: number) => `Rodada ${n}`,

  home: {
    tagline: "Fuja das copas e da dama de espadas. Para quatro, sem cadastro.",
    create: "Criar sala",
    code: "Código da sala",
    join: "Entrar",
    badCode: "O código tem 6 letras e números, sem I, L, O, 0 ou 1. Confira o convite.",
    rooms: "Salas públicas",
    loading: "Procurando salas…",
    noRooms: "Nenhuma sala pública agora. Crie a sua: os bots completam a mesa.",
    offline: "Sem conexão com o servidor. Tentando de novo…",
    more: "Mostrar mais salas",
    unnamed: (code: string) => `Sala ${code}`,
    people: (n: number) => count(n, "pessoa"),
    freeSeats: (n: number) => (n ? count(n, "cadeira livre", "cadeiras livres") : "mesa completa"),
    waiting: "ainda não começou",
    playing: "em jogo",
    limit: (seconds: number | null) =>
      seconds ? `${seconds} s por jogada` : "sem limite de tempo",
  },

  create: {
    roomName: "Nome da sala (opcional)",
    limit: "Tempo por jogada",
    noLimit: "Sem limite",
    pace: "Ritmo da mesa",
    paces: { slow: "Lento", normal: "Normal", fast: "Rápido" },
    public: "Sala pública",
    publicHint: "Aparece na lista, e qualquer pessoa pode entrar.",
    submit: "Criar e entrar",
    busy: "Preparando a mesa…",
    tooMany: "Você criou muitas salas em pouco tempo. Espere um pouco e tente de novo.",
    badName: "Esse nome de sala não foi aceito. Tente um mais curto.",
    failed: "Não foi possível falar com o servidor. Tente de novo.",
  },

  entrance: {
    title: "Puxe uma cadeira",
    name: "Seu nome",
    nameNeeded: "Digite um nome de até 24 letras.",
    enter: "Entrar",
    entering: "Entrando na sala…",
    underWay:
      "A partida já começou. Se houver um bot na mesa, você joga no lugar dele na próxima rodada.",
  },

  endings: {
    left: ["Você saiu da sala", "Se mudar de ideia, é só entrar de novo."],
    removed: ["Você não está mais nesta sala", "O anfitrião tirou você da sala."],
    room_full: ["A sala está lotada", "Não cabe mais ninguém agora. Tente daqui a pouco."],
    no_room: ["Sala não encontrada", "Confira o código ou peça um novo convite."],
    room_expired: ["Esta sala expirou", "Ela ficou vazia por tempo demais."],
    room_closed: ["Esta sala foi encerrada", "Obrigado por jogar. Que tal outra mesa?"],
    server_full: [
      "O servidor está lotado",
      "Todas as mesas estão ocupadas. Tente daqui a pouco ou entre em uma sala pública.",
    ],
    outdated: ["O jogo foi atualizado", "Recarregue a página para continuar."],
    bad_name: ["Esse nome não foi aceito", "Use de 1 a 24 caracteres visíveis."],
  } satisfies Record<Ending, [string, string]>,
  wayOn: { home: "Voltar ao início", again: "Entrar de novo", retry: "Tentar de novo" },

  link: {
    down: "Sem conexão. Reconectando…",
    busy: "O servidor está ocupado. Tentando de novo…",
    stalled: "A mesa está esperando o servidor. Nada se perdeu.",
    back: "Conexão restabelecida.",
    retry: "Tentar agora",
  },

  bar: {
    menu: "Menu",
    score: "Placar",
    invite: "Convidar",
    help: "Ajuda",
    settings: "Ajustes",
    room: "Sala",
  },

  seat: {
    sit: "Sentar",
    sitAt: (seat: number) => `Sentar na cadeira ${seat}`,
    reserve: "Reservar",
    reserveAt: (seat: number) => `Reservar a cadeira ${seat}`,
    free: "Livre",
    bot: "bot",
    host: "anfitrião",
    total: "Total",
    taken: (n: number) => `${points(n)} nesta rodada`,
    turn: "é a vez",
    passed: "já trocou",
    away: "sem conexão",
    leaving: "sai no fim da rodada",
    reservedBy: (name: string) => `reserva de ${name}`,
    seconds: (n: number) => count(n, "segundo"),
  },

  table: {
    label: "Mesa",
    trick: "Vaza atual",
    heartsBroken: "Copas quebradas",
    heartsWhole: "Copas fechadas",
    passes: {
      left: "Troca à esquerda",
      right: "Troca à direita",
      across: "Troca em frente",
      none: "Sem troca",
    } satisfies Record<RoomView["pass_to"], string>,
    paused: "Jogo pausado",
  },

  prompt: {
    chooseSeat: "Escolha uma cadeira para jogar.",
    watching: "Você está assistindo.",
    reserved: (seat: number) => `Você joga na próxima rodada, na cadeira ${seat}.`,
    fill: (n: number) =>
      `${n === 1 ? "Falta" : "Faltam"} ${count(n, "jogador", "jogadores")}. Convide alguém ou chame bots.`,
    ready: "Mesa completa. Pode começar!",
    waitHost: (name: string) => `Esperando ${name} iniciar a rodada.`,
    waitNewMatch: (name: string) => `${name} pode começar uma nova partida.`,
    again: "Mais uma?",
    pass: (name: string) => `Escolha 3 cartas para passar para ${name}.`,
    waitPass: (names: string[]) => `Esperando a troca de ${list(names)}.`,
    open: "Sua vez: abra com o 2 de paus.",
    lead: "Sua vez: abra a vaza.",
    follow: (suit: Suit) => `Sua vez: jogue ${SUITS[suit]}.`,
    discard: (suit: Suit) => `Sua vez: sem ${SUITS[suit]}, descarte outra carta.`,
    turnOf: (name: string) => `Vez de ${name}.`,
    takes: (name: string, n: number) => `${name} leva a vaza${n ? `, com ${points(n)}` : ""}.`,
    sending: "Enviando…",
    paused: "O anfitrião pausou o jogo.",
    yourTurn: "Sua vez",
    yourPass: "Sua troca",
    hurry: (n: number) => `Restam ${n} segundos.`,
  },

  hand: {
    label: "Sua mão",
    keys: "Setas escolhem a carta, Enter seleciona e outro Enter joga. Alt e seta muda a carta de lugar.",
    play: "Jogar carta",
    pass: "Confirmar troca",
    sort: "Por naipe",
    move: "Mudar uma carta de lugar",
    moveWhich: "Toque na carta que vai mudar de lugar.",
    moveWhere: "Agora toque no novo lugar dela.",
    sorted: "Cartas em ordem de naipe.",
    left: "Ver cartas à esquerda",
    right: "Ver cartas à direita",
    lastTrick: "Última vaza",
    took: "levou",
    led: "abriu",
    received: "recebida na troca",
    passed: "vai na troca",
    illegal: "não pode ser jogada agora",
    moved: (moved: Card, place: number, of: number) => `${card(moved)}: posição ${place} de ${of}.`,
  },

  why: {
    follow: (suit: Suit) => `Você precisa seguir ${SUITS[suit]}.`,
    open: "A rodada abre com o 2 de paus.",
    firstTrick: "Na primeira vaza não vale jogar carta de pontos.",
    heartsWhole: "Ainda não dá para abrir com copas: ninguém descartou uma.",
    notYourTurn: "Espere a sua vez.",
    passDone: "Sua troca já foi confirmada.",
    onlyThree: "São só 3 cartas. Toque em uma das escolhidas para desmarcar.",
    chooseMore: (n: number) => `Escolha mais ${count(n, "carta")}.`,
    chooseOne: "Escolha uma carta primeiro.",
  },

  refusals: {
    not_host: "Só o anfitrião pode fazer isso.",
    not_seated: "Você não está em uma cadeira.",
    stale: "O jogo andou antes de a sua jogada chegar.",
    paused: "O jogo está pausado.",
    wrong_phase: "Não dá para fazer isso agora.",
    not_your_turn: "Espere a sua vez.",
    illegal_pass: "Escolha três cartas da sua mão.",
    illegal_play: "Essa carta não pode ser jogada agora.",
    seat_taken: "Essa cadeira já está ocupada.",
    too_many_bots: "A mesa aceita no máximo três bots.",
    no_bot: "Não há bot nessa cadeira.",
    table_not_full: "É preciso ocupar as quatro cadeiras.",
    no_person: "Essa pessoa já saiu da sala.",
    bot_only: "Nesta sala só jogam bots.",
    removed: "O anfitrião tirou você da sala.",
    room_full: "A sala está lotada.",
    rate_limited: "Muitos toques seguidos. Espere um instante.",
    hints_off: "As dicas estão desligadas nesta sala.",
    points_remain: "Ainda há pontos em jogo.",
    busy: "O servidor está ocupado. Tente de novo em instantes.",
    bad_message: "O servidor não entendeu o pedido.",
    internal_error: "Algo deu errado no servidor. Tente de novo.",
    offline: "Sem conexão. Tente de novo quando ela voltar.",
  } satisfies Record<NonNullable<Stay["refusal"]>["code"], string>,

  events: {
    entered: (name) => `${name} entrou na sala.`,
    left: (name) => `${name} saiu da sala.`,
    removed: (name) => `O anfitrião tirou ${name} da sala.`,
    absent: (name) => `${name} ficou tempo demais sem conexão.`,
    timed_out: (name) => `O tempo de ${name} acabou, e a mesa escolheu as cartas.`,
    host_changed: (name) => `Agora ${name} comanda a sala.`,
    new_match: (name) => `${name} começou uma nova partida.`,
  } satisfies Record<EventView["kind"], (name: string) => string>,

  said: {
    log: "Narração do jogo",
    played: (name: string, played: Card) => `${name} jogou ${card(played)}.`,
    received: (cards: Card[]) => `Você recebeu ${list(cards.map(card))}.`,
    away: (name: string) => `${name} perdeu a conexão.`,
    back: (name: string) => `${name} voltou.`,
    seated: (name: string, seat: number) => `${name} sentou na cadeira ${seat}.`,
    resumed: "O jogo continua.",
    score: (name: string, n: number, total: number) => `${name}: ${points(n)}, total ${total}.`,
  },

  result: {
    title: (round: number) => `Fim da rodada ${round}`,
    moon: (name: string) => `${name} fez a lua!`,
    moonNote: "Levou todos os pontos: 26 para cada adversário.",
    winner: (name: string) => `${name} venceu!`,
    winnerNote: (n: number, rounds: number) => `${points(n)} em ${count(rounds, "rodada")}.`,
    tie: "Empate no menor total: mais uma rodada decide.",
    player: "Jogador",
    round: "Rodada",
    noCards: "nenhuma carta de pontos",
    lowest: "menor total",
    moonMark: "lua",
    empty: "Os pontos aparecem aqui no fim de cada rodada.",
    goal: "A partida acaba aos 100 pontos. Vence o menor total.",
  },

  room: {
    start: "Iniciar rodada",
    next: "Próxima rodada",
    fill: "Completar com bots",
    call: "Chamar amigos",
    seats: "Cadeiras",
    watchers: "Assistindo",
    addBot: "Adicionar bot",
    keepBot: "Manter bot",
    removeBot: "Remover bot",
    remove: "Remover",
    stand: "Levantar",
    unreserve: "Cancelar reserva",
    pause: "Pausar",
    resume: "Retomar",
    newMatch: "Nova partida",
    leave: "Sair da sala",
    close: "Encerrar sala",
    hostOnly: "Quem adiciona bots, inicia e pausa o jogo é o anfitrião.",
  },

  confirm: {
    close: ["Encerrar a sala?", "O jogo termina para todos, e o convite deixa de valer."],
    newMatch: ["Abandonar esta partida?", "Os pontos de todos voltam a zero."],
    leave: [
      "Sair no meio da partida?",
      "Um bot termina a rodada por você, e os seus pontos ficam com a cadeira.",
    ],
    stand: [
      "Levantar no meio da rodada?",
      "Um bot termina a rodada por você, e você fica assistindo.",
    ],
    remove: (name: string) => [`Remover ${name}?`, "Essa pessoa sai da sala e perde a cadeira."],
  },

  invite: {
    title: "Convidar para a mesa",
    code: "Código da sala",
    link: "Link do convite",
    copy: "Copiar link",
    copied: "Link copiado!",
    copyByHand: "Copie o link selecionado.",
    share: "Compartilhar",
    message: "Vem jogar Copas comigo!",
    qr: "QR code do convite",
    local:
      "Este endereço só abre neste computador. Para jogar com outros aparelhos, inicie o servidor com --host 0.0.0.0 e abra o endereço que ele mostrar.",
  },

  settings: {
    language: "Idioma",
    fourColours: ["Baralho de quatro cores", "Paus em verde e ouros em azul."],
    largeCards: ["Cartas grandes", "Mais fáceis de ler e de tocar."],
    lessMotion: ["Menos animação", "As cartas aparecem sem deslizar."],
    sound: ["Som na sua vez", "Um toque curto quando você deve jogar."],
    vibration: ["Vibrar na sua vez", "Nos aparelhos que vibram."],
  },

  help: {
    title: "Como jogar",
    each: "cada copas",
    queen: "a dama de espadas",
    sections: [
      [
        "O objetivo",
        "Em Copas, ponto é castigo. A partida termina na rodada em que alguém chega a 100, e ganha quem tiver menos. Se o menor total estiver empatado, todos jogam mais uma.",
      ],
      [
        "A troca",
        "Antes de jogar, você se livra de 3 cartas e ganha outras 3. O destino muda a cada rodada: esquerda, direita, frente e, na quarta, ninguém troca. Confirmou, não volta atrás.",
      ],
      [
        "As vazas",
        "O 2 de paus começa. Cada um põe uma carta, do mesmo naipe da primeira sempre que tiver; se não tiver, vale outro. A mais alta do naipe inicial leva as quatro (o ás é a maior), e quem levou começa a seguinte.",
      ],
      [
        "Duas restrições",
        "Na primeira vaza não se jogam pontos, a menos que você não tenha outra coisa. E só se começa uma vaza com copas depois que alguma foi descartada, ou se a sua mão for toda de copas. A dama de espadas não libera o naipe.",
      ],
      [
        "A lua",
        "Juntou as 13 copas e a dama na mesma rodada? Você fica com zero, e os outros três levam 26 cada.",
      ],
      [
        "Com o dedo ou o mouse",
        "Toque na carta e depois em Jogar carta, ou leve-a até o meio da mesa. Para arrumar a mão, arraste as cartas para os lados ou use Por naipe.",
      ],
      [
        "Com o teclado",
        "Tab chega à mão, e as setas andam pelas cartas. Enter ou espaço seleciona; um segundo Enter joga. Alt com seta muda a carta de lugar.",
      ],
      [
        "Tempo e conexão",
        "Quando o seu tempo acaba, a mesa joga por você. Se a conexão cair, abra o mesmo link para voltar à sua cadeira; depois de dois minutos fora, um bot assume. Esta ajuda não pausa o jogo.",
      ],
    ],
    credits: "Figuras das cartas: Adrian Kennard, em domínio público (CC0).",
  },
};

export type Text = typeof pt;
