// The body of a WebDriver script. Gives the middle of the element that has this selector and label,
// once a finger could press it there, or else says why it could not.
const [selector, label] = arguments;

function labelOf(element) {
  const copy = element.cloneNode(true);
  for (const unspoken of copy.querySelectorAll("[aria-hidden=true]")) unspoken.remove();
  return element.getAttribute("aria-label") ?? copy.textContent.trim();
}

function middleOf(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return [Math.round(x + width / 2), Math.round(y + height / 2)];
}

const frame = () => new Promise(requestAnimationFrame);

async function aim() {
  const top = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document;
  const target = [...top.querySelectorAll(selector)].find(
    (element) => element.getClientRects().length && (!label || labelOf(element) === label),
  );
  if (!target) return "missing";
  if (target.matches(":disabled, [aria-disabled=true]")) return "disabled";
  const middle = middleOf(target);
  await frame();
  await frame();
  if (target.getAnimations().length || `${middle}` !== `${middleOf(target)}`) return "moving";
  const hit = document.elementFromPoint(...middle);
  if (target.contains(hit)) return middle;
  target.scrollIntoView({ block: "nearest", inline: "center", behavior: "instant" });
  return hit ? `covered by ${hit.cloneNode().outerHTML}` : "off the screen";
}

return aim();
