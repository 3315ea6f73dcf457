import { changePerson, visitTo } from "../device/visits";
import { useText } from "../text";

/** The way back for a browser that a seat link made someone else. */
export function OtherPerson({ code }: { code: string }) {
  const t = useText();
  const { other, token } = visitTo(code);
  if (!other?.name || other.token === token) return null;
  function change() {
    changePerson(code);
    location.reload();
  }
  return (
    <button type="button" onClick={change}>
      {t.otherSeat.back(other.name)}
    </button>
  );
}
