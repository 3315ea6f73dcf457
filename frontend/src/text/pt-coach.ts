// The Portuguese of hints and reviews.
import type { Card } from "../game/cards";
import type { Flaw } from "../game/record";
import type { Hint, Odds } from "../protocol";
import { card, count, decimal, list, percent, points } from "./pt-words";

const DIFFERS = {
  less_queen: "Chance de levar a dama",
  less_moon: "Chance de outro fazer a lua",
  more_moon: "Chance de fazer a lua",
  fewer_hearts: "Copas que você deve levar",
  less_lead: "Chance de ficar com a saída",
  more_lead: "Chance de ganhar a saída",
};
const named = ([first, second]: Card[]) => (first && !second ? card(first) : "outra troca");

export const coachPt = {
  hint: "Dica",
  allow: "Dicas para todos",
  allowNote: "Quem joga sozinho sempre tem.",
  suggests: (cards: Card[]) => `Dica: ${list(cards.map(card))}.`,
  reasons: {
    pass_queen: "Passe a dama de espadas antes que ela fique com você.",
    pass_high_spades: "Ás e rei de espadas podem acabar levando a dama.",
    pass_void: "Sem um naipe, você descarta quando ele sair.",
    pass_high_cards: "Cartas altas levam vazas: melhor passá-las.",
    only_card: "É a única carta que pode ser jogada.",
    drop_queen: "Solte a dama: esta vaza vai para outro.",
    stop_moon: "Alguém tem todos os pontos até aqui: atrapalhe a lua.",
    try_moon: "Jogue pela lua: tente levar todos os pontos.",
    risk_moon: "Pode dar ponto a quem já tem todos: olho na lua.",
    draw_queen: "Puxe espadas para forçar a dama a sair.",
    lead_low: "Abra com carta baixa: outro deve levar a vaza.",
    duck: "Fica abaixo da maior, e a vaza não é sua.",
    win_clean: "Você joga por último, e a vaza não tem pontos.",
    first_trick: "A primeira vaza quase nunca tem pontos: gaste uma alta.",
    win_high: "Não dá para ficar abaixo: gaste logo a mais alta.",
    stay_low: "Jogue baixo: quem vem depois ainda pode levar.",
    shed_high_spade: "Descarte a espada alta antes que ela leve a dama.",
    shed_heart: "Descarte copas: o ponto vai para outro.",
    shed_high: "Descarte a carta alta antes que ela leve uma vaza.",
    shed_top: "Descarte a maior do naipe, e guarde as menores.",
    void_suit: "É a última do naipe: depois você poderá descartar.",
    best_odds: "É a escolha que tende a custar menos pontos.",
    all_alike: "Tanto faz: aqui as suas cartas dão no mesmo.",
  } satisfies Record<Exclude<Hint["reason"], Odds["of"]>, string>,
  chance: (moon: number) => `Chance: ${percent(moon)}.`,
  fellBack: "Servidor ocupado: o bot médio jogou pelo difícil.",
  by: (level: string) => `Bot ${level.toLowerCase()} ·`,
  odds({ of, suggested, other, other_cards }: Odds, instead = named(other_cards)): string {
    const figure = of === "fewer_hearts" ? decimal : percent;
    return `${DIFFERS[of]}: ${figure(suggested)}, contra ${figure(other)} com ${instead}.`;
  },
};

function flaw(found: Flaw): string {
  switch (found.kind) {
    case "unreadable":
      return "O navegador não conseguiu ler o arquivo.";
    case "tooLarge":
      return "O arquivo passa de 16 MB, grande demais para ser uma partida.";
    case "empty":
      return "O arquivo não tem nenhuma rodada.";
    case "encoding":
      return "O arquivo não é um JSON válido em UTF-8: ele tem outra codificação, ou não é texto. Se for uma partida, abra-o em um editor de texto e salve como UTF-8.";
    case "notJson":
      return "O arquivo não é um JSON válido. Ele pode estar cortado, ou ser de outro tipo.";
    case "notRecord":
      return "O arquivo não é uma partida de Copas.";
    case "format":
      return "A partida está em um formato que esta versão não lê.";
    case "field":
      return `O campo "${found.field}"${found.round ? ` da rodada ${found.round}` : ""} falta ou está errado.`;
    case "repeated":
      return `O campo "${found.field}" aparece duas vezes, com valores diferentes.`;
    case "card":
      return `Rodada ${found.round}: "${found.text}" não é uma carta.`;
    case "deck":
      return `Rodada ${found.round}: as mãos não formam um baralho, com 13 cartas para cada um.`;
    case "unfinished":
      return `A rodada ${found.round} está incompleta, e só a última pode estar.`;
    case "over":
      return `A rodada ${found.round} vem depois do fim da partida.`;
    case "pass":
      return `Rodada ${found.round}: a troca da cadeira ${found.seat} vai contra as regras.`;
    case "play":
      return `Rodada ${found.round}, jogada ${found.play}: as regras não permitem jogar ${card(found.card)}.`;
  }
}

export const reviewPt = {
  title: "Rever rodada",
  saved: "Partida gravada",
  open: "Gravações",
  openFile: "Abrir um arquivo",
  noneKept: "Termine uma rodada, e a partida aparece aqui.",
  keptNote: "As suas dez últimas partidas ficam neste navegador.",
  rounds: (n: number) => count(n, "rodada"),
  erase: "Apagar",
  loading: "Buscando as rodadas…",
  failed: "Não foi possível buscar as rodadas.",
  download: "Baixar",
  refused: "Não deu para abrir",
  another: "Escolher outro arquivo",
  flaw,

  roundBefore: "Rodada anterior",
  roundAfter: "Rodada seguinte",
  trickBefore: "Vaza anterior",
  trickAfter: "Próxima vaza",
  trickOf: (n: number) => `Vaza ${n} de 13`,
  pass: "Troca",
  passed: "As cartas marcadas foram passadas.",
  ownPass: (name: string, cards: Card[], to: string) =>
    `${name} passou ${list(cards.map(card))} para ${to}.`,
  trick: (leader: string, winner: string, n: number) =>
    `${leader} abriu e ${leader === winner ? "" : `${winner} `}levou${n ? ` ${points(n)}` : ", sem pontos"}.`,
  totals: (each: string[]) => `Totais: ${each.join(", ")}.`,
  stops: "A gravação para aqui.",
  seats: "Toque num nome para ver a mão",
  handOf: (name: string) => `Mão de ${name}`,
  chosen: "escolhida",
  suggested: "sugerida",

  mine: "Minhas decisões",
  thinking: "O bot difícil está revendo as suas jogadas…",
  progress: (judged: number, total: number) => `${judged} de ${total}`,
  flawless: "Nenhuma decisão sua saiu claramente cara nesta rodada. Bem jogado!",
  noChoices: "Você não fez nenhuma escolha nesta rodada, então não há o que avaliar.",
  method:
    "O bot difícil julga sabendo só o que você sabia na hora, e tira as chances de rodadas simuladas. Só aparece a diferença que supera a margem de erro.",
  notYours: "Você não jogou esta rodada.",
  tooSoon: "Muitas análises seguidas. Espere um pouco e tente de novo.",
  yours: "Sua escolha",
  instead: "a sua escolha",
  bots: "O bot difícil",
  wouldPlay: (cards: Card[]) => `O bot difícil jogaria ${list(cards.map(card))}.`,
  cost: (n: number, noise: number) =>
    `cerca de ${decimal(n)} pontos a mais (±\u00a0${decimal(noise)})`,
  show: "Ver na mesa",
};
