// Runs before the page's own script. It keeps all that goes wrong where a reload does not lose it.
{
  sessionStorage.problems ??= "[]";
  const note = (problem) => {
    sessionStorage.problems = JSON.stringify([...JSON.parse(sessionStorage.problems), problem]);
  };
  const describe = (error) => `${error}\n${error?.stack ?? ""}`;

  addEventListener(
    "error",
    (event) =>
      note(
        event instanceof ErrorEvent
          ? `Uncaught: ${describe(event.error ?? event.message)}`
          : `Failed to load: ${event.target.outerHTML}`,
      ),
    { capture: true },
  );
  addEventListener("unhandledrejection", ({ reason }) => note(`Unhandled: ${describe(reason)}`));
  // The page's policy also refuses every request to another host.
  addEventListener("securitypolicyviolation", ({ effectiveDirective, blockedURI }) =>
    note(`Refused by ${effectiveDirective}: ${blockedURI}`),
  );
  const log = console.error;
  console.error = (...parts) => {
    note(`Console error: ${parts.join(" ")}`);
    log(...parts);
  };
}
