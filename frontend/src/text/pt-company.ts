// The Portuguese of playing with strangers: phrases, nudges and the host's tools.
import type { Phrase } from "../net/status";
import { count } from "./pt-words";

export const companyPt = {
  play: "Jogar com pessoas",
  playNote: "em uma mesa pública",
  playing: (n: number) => `${count(n, "pessoa")} em salas públicas`,
  alone: "Só você por enquanto. Quem chegar depois entra no lugar de um bot.",
  startWithBots: "Começar com bots",

  talk: "Dizer uma frase",
  phrases: {
    hello: "Olá!",
    good_luck: "Boa sorte!",
    well_played: "Boa jogada!",
    oops: "Opa!",
    thanks: "Valeu!",
    one_moment: "Só um minuto",
    back: "Voltei!",
    good_game: "Bom jogo!",
  } satisfies Record<Phrase, string>,
  mute: ["Silenciar frases", "Você deixa de ver e de ouvir o que dizem."],
  tooSoon: "Espere um pouco antes de repetir.",

  slow: (name: string) => `A mesa espera por ${name}.`,
  hostMay: "Cutuque ou tire da mesa.",
  askHost: (host: string) => `Cutuque ${host}, que pode tirar essa pessoa da mesa.`,
  nudge: "Cutucar",
  nudgedOther: (by: string, name: string) => `${by} cutucou ${name}.`,
  takingOver: (host: string, by: string) => `Se ${host} não responder, ${by} comanda a sala.`,
  nudged: (by: string) => `${by} cutucou você!`,
  hostNudged: (by: string) => `${by} cutucou você, e comanda a sala se você não responder.`,
  here: "Estou aqui",
  lostHosting: "Outra pessoa comanda a sala até você voltar.",
  notifyMe: "Avisar na minha vez",
  notifyRefused: "O navegador bloqueia as notificações deste site. Libere-as nos ajustes dele.",

  unseat: "Tirar da mesa",
  unseated: (name: string) => `O anfitrião tirou ${name} da mesa.`,
  askUnseat: (name: string) => [
    `Tirar ${name} da mesa?`,
    "Um bot termina a rodada. Essa pessoa continua na sala e pode sentar de novo.",
  ],
  removed: "Pessoas removidas",
  expelled: (name: string) => `Quem cuida do servidor tirou ${name} da sala.`,
  removal: (n: number) => `${n}ª remoção`,
  readmit: "Readmitir",
  lock: ["Trancar a sala", "Ninguém novo entra, e ela sai da lista. Quem tem cadeira pode voltar."],
  locked: "trancada",
  lockedInvite: "A sala está trancada: este convite só vale para quem já estava nela.",
  handOver: "Passar a sala",
  askHandOver: (name: string) => [
    `Passar a sala para ${name}?`,
    "Só essa pessoa poderá trancar ou encerrar a sala, remover alguém e abandonar a partida.",
  ],
  caretaker: (owner: string) =>
    `Você comanda no lugar de ${owner}, e não pode trancar nem encerrar a sala, remover alguém ou abandonar a partida.`,
  theOwner: "quem é dono da sala",
};
