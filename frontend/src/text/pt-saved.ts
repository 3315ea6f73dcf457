// The Portuguese of leaving a match and going on with it later.
import type { Loss } from "../device/unfinished";
import { span } from "./pt-words";

export const savedPt = {
  resume: "Continuar partida",
  drop: "Esquecer",
  afresh: "Começar do zero",
  replay: "Rever partida",
  reopen: "Reabrir a sala",
  yours: ["Sua partida está guardada", "Ela continua de onde parou."],
  theirs: [
    "Há uma partida guardada",
    "Só quem jogava pode continuá-la. Com esta página aberta, você entra assim que alguém voltar.",
  ],
  expired: "A sala expirou",
  gone: "Não dá para continuar a partida",
  losses: {
    closed: "A sala foi encerrada.",
    unkept: "A sala ficou vazia, e este servidor não guarda partidas.",
    lapsed: "Venceu o prazo em que ela ficava guardada.",
    dropped: "Ela acabou sem você, ou o servidor precisou do espaço.",
    not_yours: "Você não jogou nela, saiu ou foi tirado da sala.",
  } satisfies Record<Loss, string>,
  awaitsHost: "Com esta página aberta, você entra assim que a sala reabrir.",
};

export const leavePt = {
  title: "Sair da sala?",
  midMatch: "Sair no meio da partida?",
  keep: "Guardar para depois",
  keepNote: (seconds: number) => `A partida espera por até ${span(seconds)}, na página inicial.`,
  watched: "Se alguém continuar na sala, um bot pode assumir a sua cadeira.",
  friends: (seconds: number) =>
    `Pare por hoje sem sair da partida. Se os outros continuarem, um bot joga por você. Se pararem, a partida espera por até ${span(seconds)}.`,
  device: "Sair só deste aparelho",
  deviceNote: "Você continua na sala pelo outro aparelho.",
  everywhere: "Você sai em todos os seus aparelhos.",
  forGood: "Você abandona a partida, e não poderá continuá-la.",
  midRound: "Um bot termina a rodada por você, e os seus pontos ficam com a cadeira.",
  seat: "Os seus pontos ficam com a cadeira.",
  hosting: "Você deixa de ser o anfitrião, e a sala expira se ficar vazia.",
  owning: "A sala passa a ser de outra pessoa.",
};

export const otherSeatPt = {
  title: "Usar este link de cadeira?",
  asks: (name: string) =>
    `Você já está nesta sala como ${name}. Com o link, este aparelho passa a ser de quem o gerou: vê as cartas dessa pessoa e joga por ela.`,
  stay: (name: string) => `Continuar como ${name}`,
  use: "Usar o link",
  undo: "Dá para desfazer depois, em Sala.",
  back: (name: string) => `Voltar a ser ${name}`,
};

export const lostSeatPt = {
  ask: "Já estava jogando aqui?",
  title: "Voltar à sua cadeira",
  how: "A cadeira fica guardada no navegador em que você jogou, que pode ser o de um aplicativo de mensagens. Abra a sala nele, toque em Sala e em Usar outro aparelho, e cole aqui o link.",
  submit: "Usar este link",
  notALink:
    "Esse não é o link de uma cadeira. O convite não serve: copie o de Usar outro aparelho.",
  otherwise:
    "Sem aquele navegador, ou se ele apagou os dados, entre com o seu nome. Quando um bot assumir a sua cadeira, você pode ficar com ela e com os pontos.",
};
