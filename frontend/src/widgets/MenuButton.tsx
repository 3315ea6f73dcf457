import { useText } from "../text";
import { Icon } from "./Icon";

export type MenuName = "score" | "invite" | "help" | "settings" | "room";

export function MenuButton<Name extends MenuName | "figures">(props: {
  name: Name;
  open(name: NoInfer<Name>): void;
}) {
  const t = useText();
  return (
    <button
      type="button"
      class="menu-button"
      aria-haspopup="dialog"
      onClick={() => props.open(props.name)}
    >
      <Icon name={props.name} />
      {t.bar[props.name]}
    </button>
  );
}
