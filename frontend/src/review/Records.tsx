// The first page's records: those that this browser kept, and any file of the person's.
import { useRef, useState } from "preact/hooks";
import { BadRecord, type Flaw, LARGEST_FILE, readRecord } from "../game/record";
import { type Replayed, replay, winnerOf } from "../game/replay";
import { useText } from "../text";
import { Confirm, Dialog } from "../widgets/Dialog";
import { Icon } from "../widgets/Icon";
import { Scoreline } from "../widgets/Scoreline";
import { download, eraseRecord, roundsOf, type StoredRecord, storedRecords } from "./stored";
import { namesIn, startOf, Viewer } from "./Viewer";

type Opened = { rounds: Replayed[]; stored?: StoredRecord } | { file: string; flaw: Flaw };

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
    const { parseFile } = await import("../game/recordFile");
    const record = readRecord(parseFile(await textOf(file)));
    if (!record.rounds.length) throw new BadRecord({ kind: "empty" });
    return { rounds: replay(record) };
  } catch (error) {
    const flaw: Flaw = error instanceof BadRecord ? error.flaw : { kind: "unreadable" };
    return { file: file.name, flaw };
  }
}

function StoredList({ open }: { open(opened: Opened): void }) {
  const t = useText();
  const matches = storedRecords().flatMap((stored) => {
    const rounds = roundsOf(stored.record);
    const last = rounds.at(-1);
    return last ? [{ stored, rounds, last }] : [];
  });
  if (!matches.length) return <p>{t.review.noneKept}</p>;
  return (
    <ul class="stored">
      {matches.map(({ stored, rounds, last }) => {
        const names = namesIn(last, t);
        const winner = names[(winnerOf(last) ?? 0) - 1];
        return (
          <li key={`${stored.code} ${stored.id}`}>
            <button type="button" aria-haspopup="dialog" onClick={() => open({ rounds, stored })}>
              <span>
                <b>{winner ? t.result.winner(winner) : t.review.rounds(last.number)}</b>{" "}
                <small class="when">{t.when(stored.at)}</small>
              </span>
              <Scoreline names={names} totals={last.totals} own={stored.seats[last.number]} />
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
  const stored = opened && "stored" in opened ? opened.stored : undefined;
  const pick = () => picker.current?.click();
  const close = () => setOpened(null);

  function open(chosen: Opened) {
    setOpened(chosen);
    if ("rounds" in chosen) setPlace(startOf(0, chosen.rounds, chosen.stored?.seats ?? {}));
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
          <StoredList open={open} />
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
          seats={stored?.seats ?? {}}
          place={place}
          go={setPlace}
          onClose={close}
        >
          {stored && (
            <div class="buttons">
              <button type="button" aria-haspopup="dialog" onClick={() => setErasing(true)}>
                {t.review.erase}
              </button>
              <button type="button" onClick={() => download(stored)}>
                <Icon name="download" />
                {t.review.download}
              </button>
            </div>
          )}
        </Viewer>
      )}
      {stored && erasing && (
        <Confirm
          ask={t.confirm.eraseRecord}
          label={t.review.erase}
          onYes={() => {
            eraseRecord(stored);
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
