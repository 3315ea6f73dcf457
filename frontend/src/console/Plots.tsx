import { type Sample, usePolled } from "./api";
import { number } from "./words";

type Figure = Exclude<keyof Sample, "at">;

const SECONDS = 600;
const [WIDTH, HEIGHT] = [300, 60];

export function Plots() {
  const samples = usePolled<{ samples: Sample[] }>("history", 3).data?.samples ?? [];
  return (
    <section class="plots" aria-label="The last ten minutes">
      <Plot title="People" lines={["people"]} samples={samples} />
      <Plot title="Rooms" lines={["rooms"]} samples={samples} />
      <Plot title="Moves a second" lines={["moves_per_s"]} samples={samples} />
      <Plot title="Latency p99" lines={["p99_ms", "p50_ms"]} samples={samples} unit="ms" />
    </section>
  );
}

interface Props {
  title: string;
  lines: [Figure, ...Figure[]];
  samples: Sample[];
  unit?: string;
}

function Plot({ title, lines, samples, unit = "" }: Props) {
  const last = samples.at(-1);
  const now = last?.[lines[0]] ?? null;
  const peak = Math.max(0, ...samples.map((sample) => sample[lines[0]] ?? 0));
  const seconds = Math.min(SECONDS, Math.max(60, (last?.at ?? 0) - (samples[0]?.at ?? 0)));

  /** A sample with no figure leaves a gap, and one between two gaps is a dot. */
  function path(figure: Figure): string {
    const steps = samples.map((sample, index) => {
      const value = sample[figure];
      if (value === null) return "";
      const x = WIDTH * (1 - ((last?.at ?? 0) - sample.at) / seconds);
      const at = `${x.toFixed(1)} ${(HEIGHT * (1 - value / (peak || 1))).toFixed(1)}`;
      return typeof samples[index - 1]?.[figure] === "number" ? `L${at}` : `M${at}h0`;
    });
    return steps.join("");
  }

  return (
    <figure class="card">
      <figcaption>
        {title} <b>{now === null ? "–" : `${number(now)} ${unit}`}</b>
      </figcaption>
      <svg viewBox={`0 0 ${WIDTH} ${HEIGHT}`} preserveAspectRatio="none" aria-hidden="true">
        {lines.map((figure) => (
          <path key={figure} d={path(figure)} />
        ))}
      </svg>
      <small>
        <span>{Math.round(seconds / 60)} min</span>
        <span>
          peak {number(peak)} {unit}
        </span>
      </small>
    </figure>
  );
}
