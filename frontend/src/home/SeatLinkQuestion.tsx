import { useTitle } from "../device/cues";
import { remember, visitTo } from "../device/visits";
import { useText } from "../text";
import { Layout } from "./Layout";

/** For a seat link that is opened in a browser which is already someone in that room. */
export function SeatLinkQuestion({ code, onAnswer }: { code: string; onAnswer(): void }) {
  const t = useText();
  const { transfer, name } = visitTo(code);
  useTitle(t.otherSeat.title);

  function answer(use: boolean) {
    const confirmed = use && transfer ? { ...transfer, confirmed: true } : null;
    remember(code, { transfer: confirmed });
    onAnswer();
  }

  return (
    <Layout>
      <h1>{t.otherSeat.title}</h1>
      <p class="lede">{t.otherSeat.asks(name ?? "")}</p>
      <button type="button" class="primary large" onClick={() => answer(false)}>
        {t.otherSeat.stay(name ?? "")}
      </button>
      <button type="button" onClick={() => answer(true)}>
        {t.otherSeat.use}
      </button>
      <p class="lede">{t.otherSeat.undo}</p>
    </Layout>
  );
}
