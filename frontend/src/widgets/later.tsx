import type { FunctionComponent } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useText } from "../text";
import { Confirm } from "./Dialog";

/** A component that the first load does without. After an upgrade, only a reload can fetch it. */
export function later<Props extends { onClose(): void }>(
  fetch: () => Promise<FunctionComponent<Props>>,
): FunctionComponent<Props> {
  return function Later(props) {
    const t = useText();
    const [got, setGot] = useState<{ Fetched?: FunctionComponent<Props> }>();
    useEffect(() => {
      fetch().then(
        (Fetched) => setGot({ Fetched }),
        () => setGot({}),
      );
    }, []);
    if (!got) return null;
    if (got.Fetched) return <got.Fetched {...props} />;
    const retry = { label: t.wayOn.retry, onYes: () => location.reload() };
    return <Confirm ask={["Copas", t.create.failed]} {...retry} onClose={props.onClose} />;
  };
}
