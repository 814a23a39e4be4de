// Keys and buttons name the same actions.
const KEYS = {
  a: "accept", r: "reject", 1: "badQuestion", 2: "wrongAnswer", 3: "mismatch",
  e: "editAnswer", q: "editQuestion", t: "takeOther", n: "write", u: "undo",
  i: "spanStart", o: "spanEnd", s: "skip", f: "flag", b: "back", arrowup: "up", arrowdown: "down",
  " ": "togglePause", arrowleft: "rewind", arrowright: "forward", ",": "previousFrame", ".": "nextFrame",
  "-": "slower", "+": "faster", "=": "faster", m: "toggleSound",
  g: "markGold", p: "markPractice", w: "plant", d: "rewrite", l: "answerLive",
};
// Holding down any other key must not judge pairs unseen.
const REPEATING = ["up", "down", "rewind", "forward", "previousFrame", "nextFrame"];

export function listen(run, currentClip) {
  let clipAtFirstClick;
  addEventListener("keydown", event => {
    const { target, ctrlKey, metaKey, altKey, repeat, isComposing } = event;
    const key = event.key.toLowerCase();
    if (isComposing || target.closest("dialog")) return;
    if (key === "escape") return run("cancelEdit");
    if (target.closest("#editor, #blind") || altKey) return;
    if (key === " " && target.matches("button:focus-visible")) return;
    const action = ctrlKey || metaKey ? key === "z" && "undo" : KEYS[key];
    if (!action) return;
    event.preventDefault();
    if (!repeat || REPEATING.includes(action)) run(action, undefined, true);
  });

  document.querySelector("#review").addEventListener("click", ({ target, detail }) => {
    const control = target.closest("[data-do]");
    const row = target.closest("#editor, #blind") ? null : target.closest("#pairs .pair");
    // The second half of a double click must not land on a clip that the first half brought up.
    if (detail <= 1) clipAtFirstClick = currentClip();
    else if (currentClip() !== clipAtFirstClick) return;
    if (detail) target.closest("button, #seek")?.blur(); // so that Space goes on pausing
    if (row && !control && detail === 2) {
      return run(target.closest(".question") ? "editQuestion" : "editAnswer", Number(row.dataset.index));
    }
    if (control || row) run(control?.dataset.do ?? "select", row ? Number(row.dataset.index) : undefined);
  });
}
