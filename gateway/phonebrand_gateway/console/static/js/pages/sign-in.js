import { fill, h } from "../dom.js";
import { action } from "../tasks.js";

export function signInPage(root, signIn) {
  const key = h("input", {
    type: "password",
    autocomplete: "current-password",
    required: true,
    pattern: "\\s*[!-~]+\\s*", // what a header can carry
  });
  const fault = h("p.fault", { role: "alert", hidden: true });
  const submit = () =>
    signIn(key.value.trim()).catch((error) => (fill(fault, error.message).hidden = false));
  fill(
    root,
    h(
      "form.card.sign-in",
      { onsubmit: action(submit) },
      h("h1", "Sign in"),
      h("label", "API key", key),
      fault,
      h("button.primary", "Sign in"),
      h(
        "small.faint",
        [h("code", "phonebrand up"), " writes an admin's key to ", h("code", "api-key")],
        " in its data folder.",
      ),
    ),
  );
  key.focus();
}
