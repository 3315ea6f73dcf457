import { useState } from "preact/hooks";
import { useTitle } from "../device/cues";
import { daysAfter, today } from "../game/day";
import { Records } from "../review/Records";
import { takeDayLink } from "../route";
import { useText } from "../text";
import { later } from "../widgets/later";
import { MenuButton } from "../widgets/MenuButton";
import { CreateRoom } from "./CreateRoom";
import { EndingScreen } from "./EndingScreen";
import { Join } from "./Join";
import { Layout } from "./Layout";
import { OneTap } from "./OneTap";
import { PublicRooms } from "./PublicRooms";
import { RecentRooms } from "./RecentRooms";
import { contactUrl } from "./server";

const FiguresDialog = later(() =>
  import("../figures/FiguresDialog").then((module) => module.FiguresDialog),
);
const DayDialog = later(() => import("./DayDialog").then((module) => module.DayDialog));

export function Home() {
  const t = useText();
  const [dialog, setDialog] = useState<"create" | "figures" | null>(null);
  const [day, setDay] = useState(takeDayLink);
  const [full, setFull] = useState(false);
  const [people, setPeople] = useState(0);
  const close = () => setDialog(null);
  useTitle(full && t.endings.server_full[0]);
  if (full) {
    const home = () => {
      close();
      setFull(false);
    };
    return <EndingScreen ending="server_full" retry={() => setFull(false)} home={home} />;
  }
  return (
    <Layout
      menu={
        <>
          <MenuButton name="figures" open={setDialog} />
          <Records />
        </>
      }
    >
      <h1 class="wordmark">Copas</h1>
      <p class="lede">{t.home.tagline}</p>
      <div class="ways-in">
        <OneTap people={people} onFull={() => setFull(true)} />
        <div>
          <button
            type="button"
            class="large"
            aria-haspopup="dialog"
            aria-describedby="create-note"
            onClick={() => setDialog("create")}
          >
            {t.home.create}
          </button>
          <small id="create-note">{t.home.createNote}</small>
        </div>
      </div>
      {/* Below the buttons: it comes late, and must not move them from under a finger. */}
      <RecentRooms />
      <Join />
      <button
        type="button"
        aria-haspopup="dialog"
        onClick={() => setDay(daysAfter(today(), -1) ?? "")}
      >
        {t.challenge.earlier}
      </button>
      <PublicRooms onCount={setPeople} />
      {contactUrl && (
        <a class="contact" href={contactUrl} rel="noreferrer">
          {t.home.contact}
        </a>
      )}
      {dialog === "create" && <CreateRoom onClose={close} onFull={() => setFull(true)} />}
      {day !== undefined && <DayDialog day={day} onClose={() => setDay(undefined)} />}
      {dialog === "figures" && <FiguresDialog onClose={close} />}
    </Layout>
  );
}
