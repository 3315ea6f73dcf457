// What is wrong with the layout of the screen as it stands. A dialog is judged without the page.
({ mayScroll }) => {
  const faults = [];
  const { clientWidth, clientHeight, scrollWidth, scrollHeight } = document.documentElement;
  const dialog = [...document.querySelectorAll("dialog[open]")].at(-1);
  const root = dialog ?? document.body;
  const call = (element) =>
    `"${element.ariaLabel || element.textContent.trim().slice(0, 40) || element.getAttribute("class") || ""}"`;
  const forReaders = (element) =>
    element && (getComputedStyle(element).clipPath === "inset(50%)" || forReaders(element.parentElement));
  const seen = (element) =>
    element.checkVisibility({ visibilityProperty: true }) && !forReaders(element);

  if (!dialog && scrollWidth > clientWidth) faults.push(`the page is ${scrollWidth} px wide`);
  if (!dialog && !mayScroll && scrollHeight > clientHeight)
    faults.push(`the page is ${scrollHeight} px tall`);
  for (const part of dialog ? [dialog, ...dialog.children] : [])
    if (part.scrollWidth > part.clientWidth + 1) faults.push("the dialog scrolls sideways");

  const all = (selector) => [...root.querySelectorAll(selector)].filter(seen);

  // Cards overlap, so their strips are narrow.
  const controls = all("button:not([data-card]), a, input").map((one) => one.closest("label") ?? one);
  for (const control of controls) {
    const { width, height } = control.getBoundingClientRect();
    if (Math.min(width, height) < 43.5)
      faults.push(`${call(control)} is ${Math.round(width)} by ${Math.round(height)} px`);
  }

  const AXES = [
    ["overflowX", "left", "right"],
    ["overflowY", "top", "bottom"],
  ];
  /** By the screen's sides, or by a box that cannot be scrolled to show the rest. */
  function isCut(box, holder) {
    const open = new Set(AXES);
    for (let outer = holder; outer && outer !== root.parentElement; outer = outer.parentElement) {
      const [style, edges] = [getComputedStyle(outer), outer.getBoundingClientRect()];
      for (const axis of open) {
        const [overflow, from, to] = axis;
        // A line's box is a little taller than its letters.
        const slack = from === "top" ? 3 : 1;
        const spills = box[from] < edges[from] - slack || box[to] > edges[to] + slack;
        const confines = ["hidden", "clip"].includes(style[overflow]) || controls.includes(outer);
        if (spills && confines) return true;
        if (style[overflow] === "auto") open.delete(axis);
      }
    }
    return open.has(AXES[0]) && (box.left < -1 || box.right > clientWidth + 1);
  }

  function linesOf(text) {
    const range = new Range();
    range.selectNodeContents(text);
    return [...range.getClientRects()].filter(({ width }) => width > 1);
  }
  const textsOf = (element) =>
    [...element.childNodes].filter((node) => node instanceof Text && node.data.trim());

  function paints(element, x, y) {
    if (element.closest(".sparks") || !element.checkVisibility({ opacityProperty: true })) return false;
    const { backgroundColor, backgroundImage } = getComputedStyle(element);
    const filled = backgroundColor !== "rgba(0, 0, 0, 0)" || backgroundImage !== "none";
    const written = textsOf(element)
      .flatMap(linesOf)
      .some((line) => line.left < x && x < line.right && line.top + 3 < y && y < line.bottom - 3);
    return filled || written || element instanceof SVGGeometryElement;
  }

  /** Whatever is painted over some point well inside the box. */
  function coverOf(box, element) {
    for (const across of [0.15, 0.5, 0.85])
      for (const down of [0.3, 0.7]) {
        const [x, y] = [box.left + box.width * across, box.top + box.height * down];
        const pile = document.elementsFromPoint(x, y);
        // The element is not there at all if that part of it is scrolled out of view.
        const above = pile.slice(0, Math.max(0, pile.indexOf(element)));
        const cover = above.find((over) => !element.contains(over) && paints(over, x, y));
        if (cover) return cover;
      }
  }

  function judge(element, boxes, holder, name = call(element)) {
    if (boxes().some((box) => isCut(box, holder))) return faults.push(`${name} is cut`);
    element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    const cover = boxes().reduce((found, box) => found ?? coverOf(box, element), undefined);
    if (cover) faults.push(`${name} is covered by ${call(cover.closest("[class]") ?? cover)}`);
  }

  // What a finger would pass through hides things all the same.
  const solid = new CSSStyleSheet();
  solid.replaceSync("* { pointer-events: auto !important }");
  document.adoptedStyleSheets = [solid];
  const scrolled = all("*").map((one) => [one, one.scrollLeft, one.scrollTop]);

  for (const control of controls)
    judge(control, () => [control.getBoundingClientRect()], control.parentElement);
  // The commentary fades out on purpose, and the first page's fan is a picture.
  for (const element of all(":not(svg *, .commentary *)"))
    for (const text of textsOf(element)) judge(element, () => linesOf(text), element);
  for (const face of all(".face:not(.layout-fan *)")) {
    const [rank, suit] = face.children;
    const index = () => [rank, suit].map((part) => part.getBoundingClientRect());
    judge(face, index, face.parentElement, `the card ${rank.textContent} ${face.classList[1]}`);
  }

  document.adoptedStyleSheets = [];
  for (const [one, left, top] of scrolled) one.scrollTo(left, top);
  scrollTo(0, 0);
  return faults;
};
