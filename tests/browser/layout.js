// What is wrong with the layout of the screen as it stands. A dialog is judged without the page.
({ mayScroll }) => {
  const faults = [];
  const { clientWidth, clientHeight, scrollWidth, scrollHeight } = document.documentElement;
  const dialog = [...document.querySelectorAll("dialog[open]")].at(-1);
  const root = dialog ?? document.body;
  const call = (element) => `"${element.ariaLabel || element.textContent.trim().slice(0, 40)}"`;
  const seen = (element) =>
    element.checkVisibility({ visibilityProperty: true }) && !element.closest(".unseen");

  if (!dialog && scrollWidth > clientWidth) faults.push(`the page is ${scrollWidth} px wide`);
  if (!dialog && !mayScroll && scrollHeight > clientHeight)
    faults.push(`the page is ${scrollHeight} px tall`);
  for (const part of dialog ? [dialog, ...dialog.children] : [])
    if (part.scrollWidth > part.clientWidth + 1) faults.push("the dialog scrolls sideways");

  // Cards overlap, and a long hand scrolls.
  const controls = [...root.querySelectorAll("button:not([data-card]), a, input")].filter(seen);
  for (const control of controls) {
    const target = control.closest("label") ?? control;
    const { width, height } = target.getBoundingClientRect();
    if (Math.min(width, height) < 43.5)
      faults.push(`${call(target)} is ${Math.round(width)} by ${Math.round(height)} px`);
  }

  // The page clips what overflows, so its own width does not show text that is lost.
  const texts = [...root.querySelectorAll("h1, h2, h3, p, th, td, b, legend, [data-hand]")];
  for (const element of [...controls, ...texts.filter(seen)]) {
    const { left, right } = element.getBoundingClientRect();
    if (left < -1 || right > clientWidth + 1) faults.push(`${call(element)} is off the screen`);
  }
  return faults;
};
