import { render } from "preact";
import "./base.css";
import { readySound } from "./device/cues";
import { type Preferences, preferences } from "./device/preferences";
import { guardTaps } from "./device/taps";
import { surviveTranslation } from "./device/translation";
import { Home } from "./home/Home";
import { deliverLeaves } from "./net/leave";
import { useObserved } from "./observable";
import { RoomPage } from "./room/RoomPage";
import { prepareTips } from "./room/tips";
import { codeInPath, path, takeSeatLink } from "./route";
import { loadLanguage } from "./text";
import { closeDialogsOnBack } from "./widgets/back";
import { Notice } from "./widgets/Notice";

function App() {
  const code = codeInPath(useObserved(path));
  return (
    <>
      <Notice />
      {code ? <RoomPage key={code} code={code} /> : <Home />}
    </>
  );
}

function applyToPage({ fourColours, largeCards, lessMotion }: Preferences): void {
  const root = document.documentElement;
  root.classList.toggle("four-colours", fourColours);
  root.classList.toggle("large-cards", largeCards);
  root.classList.toggle("less-motion", lessMotion);
}

takeSeatLink();
deliverLeaves();
prepareTips();
guardTaps();
closeDialogsOnBack();
// Such a link, opened in a tab that already shows its room, changes only the fragment.
addEventListener("hashchange", () => takeSeatLink() && location.reload());
applyToPage(preferences.value);
preferences.subscribe(applyToPage);
preferences.subscribe(loadLanguage);
addEventListener("click", readySound);
addEventListener("keyup", readySound);
const root = document.getElementById("app") as HTMLElement;
const draw = () => render(<App />, root);
surviveTranslation(root, draw);
void loadLanguage(preferences.value).then(draw);
