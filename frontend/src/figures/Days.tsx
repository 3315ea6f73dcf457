import { CHALLENGE_ROUNDS } from "../game/day";
import { useText } from "../text";
import { daysTried, firstTry, runOfDays, sum } from "./challenges";
import "./versus.css";

/** The run of days, and each day's first try beside the hard bot's. */
export function Days() {
  const t = useText();
  const total = (points: number[] = []) => (points.length < CHALLENGE_ROUNDS ? "–" : sum(points));
  if (!daysTried().length) return null;
  return (
    <>
      <h3>
        {t.challenge.title}: {t.challenge.run(runOfDays())}
      </h3>
      <table class="versus">
        <thead>
          <tr>
            <th scope="col">{t.challenge.firstTry}</th>
            <th scope="col">{t.you}</th>
            <th scope="col">{t.challenge.bot}</th>
          </tr>
        </thead>
        <tbody>
          {daysTried().map((day) => (
            <tr key={day}>
              <th scope="row">{t.day(day)}</th>
              <td>{total(firstTry(day)?.points)}</td>
              <td>{total(firstTry(day)?.hard)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}
