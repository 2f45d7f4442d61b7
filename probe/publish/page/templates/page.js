// Without a clipboard the buttons stay hidden, and one click selects a citation.
for (const button of navigator.clipboard ? document.querySelectorAll("blockquote button") : []) {
  button.hidden = false;
  button.onclick = () =>
    navigator.clipboard.writeText(button.previousElementSibling.textContent).then(
      () => (button.textContent = "Copied"),
      () => (button.textContent = "Select the text to copy it"),
    );
}
