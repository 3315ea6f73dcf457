import { count, points } from "./pt-words";

export const challengePt = {
  title: "Desafio do dia",
  note: "igual para todos",
  goOn: "continue o seu",
  again: "de novo, como treino",
  earlier: "Desafios de outros dias",
  of: (day: string) => `Desafio de ${day}`,
  what: "Quatro rodadas com as mesmas cartas para todos. Faça menos pontos que o bot difícil.",
  day: "Dia",
  noDay: "Há desafios de 01/01/2026 até hoje, no horário de Brasília.",
  play: "Jogar este desafio",
  bot: "Bot difícil",
  practice: "treino",
  versus: (own: number, hard: number | undefined, practice: boolean) =>
    `${practice ? "Treino: você" : "Você"} somou ${points(own)}. O bot difícil${hard === undefined ? " ainda está jogando" : `, ${hard}`}.`,
  compare: "Comparar",
  how: "Ele jogou na sua cadeira, sem ver as outras mãos. Toque nos pontos para rever a rodada.",
  pending: "O bot difícil ainda está jogando.",
  outcome: (lead: number) =>
    lead
      ? `Você fez ${points(Math.abs(lead))} a ${lead > 0 ? "menos" : "mais"} que o bot difícil.`
      : "Você empatou com o bot difícil.",
  score: (own: number, hard: number) => `Eu ${own} × ${hard} bot difícil`,
  share: "Para compartilhar",
  copy: "Copiar",
  copied: "Copiado!",
  firstTry: "Primeira tentativa",
  run: (days: number) => count(days, "dia seguido", "dias seguidos"),
};
