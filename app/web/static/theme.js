// The system decides between light and dark, until the user does.
const KEY = "clipquiz:dark";

function apply() {
  const chosen = localStorage.getItem(KEY);
  const wrong = chosen !== null && document.body.classList.contains("dark") !== (chosen === "true");
  if (wrong) document.body.classList.toggle("dark");
}

document.addEventListener("click", ({ target }) => {
  if (!target.closest("[data-switch-theme]")) return;
  localStorage.setItem(KEY, !document.body.classList.contains("dark"));
  apply();
});
// Gradio sets the class too, at a moment of its own choosing.
new MutationObserver(apply).observe(document.body, { attributeFilter: ["class"] });
apply();
