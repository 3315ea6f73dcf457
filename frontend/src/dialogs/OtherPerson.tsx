import { preferences } from "../device/preferences";
import { changePerson, type Visit, visitTo } from "../device/visits";
import { useText } from "../text";

/** The way back for a browser that a seat link made someone else. */
export function OtherPerson({ code }: { code: string }) {
  const t = useText();
  function change(person: Partial<Visit>) {
    changePerson(code, person);
    location.reload();
  }
  return (
    <>
      {visitTo(code).others?.map((person) => (
        <button key={person.token} type="button" onClick={() => change(person)}>
          {t.otherSeat.back(person.name ?? (preferences.value.name || t.home.guest))}
        </button>
      ))}
    </>
  );
}
