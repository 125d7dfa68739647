// Zooms the flamegraph: the clicked box and its callers fill the width.
const flames = document.getElementById("flames");
flames.addEventListener("click", ({ target }) => {
  if (target.tagName !== "SPAN") return;
  for (const box of flames.querySelectorAll(".zoomed")) box.classList.remove("zoomed");
  for (let box = target.parentElement; flames.contains(box); box = box.parentElement.parentElement) {
    box.classList.add("zoomed");
  }
});
