// Steps through the rounds of a record, from a room or from a file.
import type { ComponentChildren } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { tellSeatsApart } from "../game/names";
import { type Replayed, type Step, winnerOf } from "../game/replay";
import type { Decision } from "../protocol";
import { type Text, useText } from "../text";
import { trickPoints } from "../text/wording";
import { Dialog } from "../widgets/Dialog";
import { Icon } from "../widgets/Icon";
import { Board, OpenHand } from "./Board";
import "./review.css";

/** Where the viewer stands: indexes of a round and its step, and the seat whose hand is shown. */
export interface Place {
  round: number;
  step: number;
  seat: number;
}

interface Props {
  title: string;
  rounds: Replayed[];
  /** The viewer's own seat in the rounds that they played, by number. */
  seats: Record<number, number>;
  place: Place;
  go(place: Place): void;
  decisions?: Decision[];
  onClose(): void;
  children?: ComponentChildren;
}

/** The seat that a round is seen from: one's own in it, or else in the nearest round. */
function homeOf(index: number, rounds: Replayed[], seats: Props["seats"]): number {
  const own = rounds.map(({ number, ownPass }) => seats[number] ?? ownPass?.seat);
  return own.slice(0, index + 1).findLast(Boolean) ?? own.find(Boolean) ?? 1;
}

export const startOf = (round: number, rounds: Replayed[], seats: Props["seats"]): Place => ({
  round,
  step: 0,
  seat: homeOf(round, rounds, seats),
});

export const stepOf = (trick: number, round: Replayed | undefined) =>
  round?.steps.findIndex((step) => step.trick === trick) ?? 0;

export function namesIn(round: Replayed | undefined, t: Text): string[] {
  const names = [1, 2, 3, 4].map((seat) => round?.players[seat - 1] ?? `${seat}`);
  return tellSeatsApart(names).map((name, n) => (round?.players[n] ? name : t.chair(n + 1)));
}

export function Viewer({ title, rounds, seats, place, go, decisions, ...props }: Props) {
  const t = useText();
  const round = rounds[place.round];
  const names = namesIn(round, t);
  const step = round?.steps[place.step];
  const toStep = (to: number) => round?.steps[to] && go({ ...place, step: to });

  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      const onTop = [...document.querySelectorAll("dialog[open]")].at(-1)?.matches(".viewer");
      if (by && onTop && !event.altKey && !event.metaKey) toStep(place.step + by);
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });

  if (!round || !step) return null;
  const given = step.given[place.seat - 1] ?? [];
  const decision = decisions?.find(({ play, chosen }) => play && chosen[0] === given[0]);
  const name = names[place.seat - 1] ?? "";
  return (
    <Dialog title={title} onClose={props.onClose} class="viewer">
      <Stepper
        label={t.round(round.number)}
        ends={[t.review.roundBefore, t.review.roundAfter]}
        at={place.round}
        count={rounds.length}
        go={(to) => go(startOf(to, rounds, seats))}
      />
      <Board
        step={step}
        names={names}
        home={homeOf(place.round, rounds, seats)}
        shown={place.seat}
        show={(seat) => go({ ...place, seat })}
      />
      <p class="caption" role="status">
        <span class="unseen">
          {step.plays.map(({ seat, card }) => `${t.said.played(names[seat - 1] ?? "", card)} `)}
        </span>
        <span data-caption>{caption(round, step, names, t)}</span>{" "}
        {decision && <b>{t.review.wouldPlay(decision.better)}</b>}
      </p>
      <OpenHand
        name={name}
        cards={step.hands[place.seat - 1] ?? []}
        given={given}
        better={decision?.better ?? []}
      />
      <Stepper
        label={step.trick ? t.review.trickOf(step.trick) : t.review.pass}
        ends={[t.review.trickBefore, t.review.trickAfter]}
        at={place.step}
        count={round.steps.length}
        go={toStep}
        main
      />
      {props.children}
    </Dialog>
  );
}

function caption(round: Replayed, step: Step, names: string[], t: Text): string {
  const nameOf = (seat: number | undefined) => names[(seat ?? 1) - 1] ?? "";
  if (step.trick === 0 && round.ownPass) {
    const { seat, to } = round.ownPass;
    return t.review.ownPass(nameOf(seat), step.given[seat - 1] ?? [], nameOf(to));
  }
  if (step.trick === 0) return t.review.passed;
  const said = step.winner
    ? [t.review.trick(nameOf(step.plays[0]?.seat), nameOf(step.winner), trickPoints(step.plays))]
    : [];
  if (step !== round.steps.at(-1)) return said.join(" ");
  if (!round.score) return [...said, t.review.stops].join(" ");
  const winner = winnerOf(round);
  if (round.moon) said.push(t.result.moon(nameOf(round.moon)));
  if (winner) said.push(t.result.winner(nameOf(winner)));
  return [...said, t.review.totals(round.totals.map((sum, n) => `${names[n]} ${sum}`))].join(" ");
}

interface StepperProps {
  label: string;
  ends: [string, string];
  at: number;
  count: number;
  go(to: number): void;
  main?: boolean;
}

function Stepper({ label, ends, at, count, go, main }: StepperProps) {
  const arrow = (side: "left" | "right", name: string, to: number) => {
    const beyond = to < 0 || to >= count;
    return (
      <button
        type="button"
        class={main ? "primary" : "round"}
        aria-label={name}
        aria-disabled={beyond}
        data-first-focus={(main && side === "right") || undefined}
        onClick={() => beyond || go(to)}
      >
        <Icon name={side} />
      </button>
    );
  };
  return (
    <div class={main ? "stepper tricks" : "stepper rounds"}>
      {arrow("left", ends[0], at - 1)}
      <b aria-live="polite">{label}</b>
      {arrow("right", ends[1], at + 1)}
    </div>
  );
}
