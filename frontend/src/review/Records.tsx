// The first page's records: those that this browser kept, and any file of the person's.
import { useRef, useState } from "preact/hooks";
import { BadRecord, type Flaw, LARGEST_FILE, parseFile, readRecord } from "../game/record";
import { type Replayed, replay, winnerOf } from "../game/replay";
import { useText } from "../text";
import { Confirm, Dialog } from "../widgets/Dialog";
import { Icon } from "../widgets/Icon";
import { Scoreline } from "../widgets/Scoreline";
import { download, eraseRecord, type Kept, keptRecords, roundsOf } from "./kept";
import { namesIn, startOf, Viewer } from "./Viewer";

type Opened = { rounds: Replayed[]; kept?: Kept } | { file: string; flaw: Flaw };

/** Unlike `file.text()`, this also reads UTF-16 with a byte-order mark, as Windows saves it. */
function textOf(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(reader.error);
    reader.readAsText(file);
  });
}

async function read(file: File): Promise<Opened> {
  try {
    if (file.size > LARGEST_FILE) throw new BadRecord({ kind: "tooLarge" });
    const record = readRecord(parseFile(await textOf(file)));
    if (!record.rounds.length) throw new BadRecord({ kind: "empty" });
    return { rounds: replay(record) };
  } catch (error) {
    const flaw: Flaw = error instanceof BadRecord ? error.flaw : { kind: "unreadable" };
    return { file: file.name, flaw };
  }
}

function KeptList({ open }: { open(opened: Opened): void }) {
  const t = useText();
  const matches = keptRecords().flatMap((kept) => {
    const rounds = roundsOf(kept.record);
    const last = rounds.at(-1);
    return last ? [{ kept, rounds, last }] : [];
  });
  if (!matches.length) return <p>{t.review.noneKept}</p>;
  return (
    <ul class="kept">
      {matches.map(({ kept, rounds, last }) => {
        const names = namesIn(last, t);
        const winner = names[(winnerOf(last) ?? 0) - 1];
        return (
          <li key={`${kept.code} ${kept.id}`}>
            <button type="button" aria-haspopup="dialog" onClick={() => open({ rounds, kept })}>
              <span>
                <b>{winner ? t.result.winner(winner) : t.review.rounds(last.number)}</b>{" "}
                <small class="when">{t.when(kept.at)}</small>
              </span>
              <Scoreline names={names} totals={last.totals} own={kept.seats[last.number]} />
            </button>
          </li>
        );
      })}
    </ul>
  );
}

/** No record leaves the browser. */
export function Records() {
  const t = useText();
  const picker = useRef<HTMLInputElement>(null);
  const [listing, setListing] = useState(false);
  const [opened, setOpened] = useState<Opened | null>(null);
  const [place, setPlace] = useState({ round: 0, step: 0, seat: 1 });
  const [erasing, setErasing] = useState(false);
  const kept = opened && "kept" in opened ? opened.kept : undefined;
  const pick = () => picker.current?.click();
  const close = () => setOpened(null);

  function open(chosen: Opened) {
    setOpened(chosen);
    if ("rounds" in chosen) setPlace(startOf(0, chosen.rounds, chosen.kept?.seats ?? {}));
  }

  async function picked(input: HTMLInputElement) {
    const file = input.files?.[0];
    if (!file) return;
    const chosen = await read(file);
    setListing(false);
    open(chosen);
    // Or the same file, once mended, could not be chosen again.
    input.value = "";
  }

  return (
    <>
      <button
        type="button"
        class="menu-button"
        aria-haspopup="dialog"
        onClick={() => setListing(true)}
      >
        <Icon name="folder" />
        {t.review.open}
      </button>
      <input type="file" ref={picker} hidden onChange={(event) => picked(event.currentTarget)} />
      {listing && (
        <Dialog title={t.review.open} onClose={() => setListing(false)}>
          <KeptList open={open} />
          <p class="hint">{t.review.keptNote}</p>
          <button type="button" onClick={pick}>
            <Icon name="folder" />
            {t.review.openFile}
          </button>
        </Dialog>
      )}
      {opened && "rounds" in opened && (
        <Viewer
          title={t.review.saved}
          rounds={opened.rounds}
          seats={kept?.seats ?? {}}
          place={place}
          go={setPlace}
          onClose={close}
        >
          {kept && (
            <div class="buttons">
              <button type="button" aria-haspopup="dialog" onClick={() => setErasing(true)}>
                {t.review.erase}
              </button>
              <button type="button" onClick={() => download(kept)}>
                <Icon name="download" />
                {t.review.download}
              </button>
            </div>
          )}
        </Viewer>
      )}
      {kept && erasing && (
        <Confirm
          ask={t.confirm.eraseRecord}
          label={t.review.erase}
          onYes={() => {
            eraseRecord(kept);
            close();
          }}
          onClose={() => setErasing(false)}
        />
      )}
      {opened && "flaw" in opened && (
        <Dialog title={t.review.refused} onClose={close}>
          <p role="alert">
            <b>{opened.file}</b>
            <br />
            {t.review.flaw(opened.flaw)}
          </p>
          <button type="button" class="primary" data-first-focus onClick={pick}>
            {t.review.another}
          </button>
        </Dialog>
      )}
    </>
  );
}
