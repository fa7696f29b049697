// Progressive enhancement only. The server parses, grades and enforces the time limit.

const form = document.querySelector("#answer");
const fields = form ? [...form.querySelectorAll("[name=answer]")] : [];
const isCheckable = (field) => field.type === "radio" || field.type === "checkbox";
const dispatchInput = () => form.dispatchEvent(new Event("input"));

// Store the draft answer in sessionStorage, so that it survives a reload.
function storeDraft() {
  const values = fields.map((field) => (isCheckable(field) ? field.checked : field.value));
  sessionStorage.setItem(form.dataset.draft, JSON.stringify({ values, baseline: form.baseline?.value }));
}

function persistDraft() {
  const name = form.dataset.draft;
  const draft = JSON.parse(sessionStorage.getItem(name));
  if (draft?.baseline === form.baseline?.value) {
    draft?.values.forEach((saved, index) => {
      fields[index][isCheckable(fields[index]) ? "checked" : "value"] = saved;
    });
  } else {
    sessionStorage.removeItem(name); // another window has stored a newer exam answer
  }
  form.addEventListener("input", storeDraft);
  form.addEventListener("submit", ({ submitter }) => {
    // The server does not save an incomplete exam answer, so keep its draft.
    if (!form.dataset.save || submitter?.value === "clear") sessionStorage.removeItem(name);
  });
}

// Assign the first unused position to `select`, or clear its position.
function togglePosition(select) {
  const taken = fields.map((field) => field.value);
  const free = [...select.options].find((option) => option.value && !taken.includes(option.value));
  select.value = select.value ? "" : free.value;
  dispatchInput();
}

function bindInputHandlers() {
  const width = form.querySelector(".boxes")?.rows[0].cells.length;
  const options = [...form.querySelectorAll(".option")];
  const selectOption = (field) => (isCheckable(field) ? field.click() : togglePosition(field));
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const fieldIndex = fields.indexOf(event.target);
    const optionIndex = options.findIndex(
      (option) => option.querySelector("kbd").textContent === event.key.toUpperCase(),
    );
    let next;
    if (optionIndex >= 0) {
      selectOption((next = fields[optionIndex]));
    } else if (event.key === "Enter" && event.target.type === "select-one") {
      event.preventDefault();
      form.querySelector(".primary").click();
    } else if (width && fieldIndex >= 0 && event.key === "Enter" && event.target.value) {
      next = fields.slice(fieldIndex).find((field) => !field.value);
    } else if (width && fieldIndex >= 0) {
      next = fields[fieldIndex + { ArrowUp: -width, ArrowDown: width }[event.key]];
    }
    if (next) {
      event.preventDefault();
      next.focus();
      if (next.type === "text") next.select();
    }
  });
  form.querySelectorAll(".order .option").forEach((option, index) => {
    option.addEventListener("click", (event) => {
      if (!event.target.closest("select")) togglePosition(fields[index]);
    });
  });
}

function bindStepper(stepper) {
  const frames = stepper.parentElement.querySelectorAll(".frame");
  const slider = stepper.querySelector("input");
  const showFrame = () => {
    frames.forEach((frame, index) => (frame.hidden = index + 1 !== slider.valueAsNumber));
    stepper.querySelector("output").value = `Step ${slider.value} of ${frames.length}`;
  };
  const moveFrame = (delta) => showFrame(slider.stepUp(delta));
  slider.addEventListener("input", showFrame);
  stepper.addEventListener("click", ({ target }) => target.type === "button" && moveFrame(+target.value));
  document.addEventListener("keydown", (event) => {
    const delta = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (delta && !event.altKey && event.target.matches("[data-focus]")) moveFrame(delta);
  });
  stepper.hidden = false;
  showFrame();
}

// Send heartbeats while the exam is open, and autosave the answer on each input event.
function runExamClock(clock) {
  const status = document.querySelector("#saved");
  let deadline = performance.now() + clock.dataset.left * 1000;
  // One request at a time, so that an earlier keystroke can never overwrite a later one.
  let pendingRequest = null;
  let unsaved = Boolean(form && sessionStorage.getItem(form.dataset.draft));
  let leaving = false;
  let paused = false;
  let lastSent = performance.now();

  async function postForm(url, body) {
    const response = await fetch(url, { method: "POST", body, keepalive: true, redirect: "manual" });
    if (!response.ok) {
      leaving = true; // the exam has finished; on reload, the server redirects
      return location.replace(location.pathname);
    }
    const reply = await response.json();
    deadline = performance.now() + reply.left * 1000;
    paused = document.querySelector("main").hidden = reply.paused;
    document.querySelector("#paused").hidden = !paused;
    return reply;
  }

  async function syncWithServer() {
    if (!form) return postForm(clock.dataset.url);
    do {
      unsaved = false;
      const reply = await postForm(form.dataset.save, new URLSearchParams(new FormData(form)));
      if (!reply) return;
      const saved = reply.saved === null ? "No answer saved." : `Saved: ${reply.saved}`;
      const text = reply.problem ? `${saved} · ${reply.problem}` : saved;
      if (status.innerText !== text) status.textContent = text; // screen readers announce each write
      document.querySelector("[aria-current]").classList.toggle("done", reply.saved !== null);
      form.baseline.value = reply.baseline;
      if (reply.problem || unsaved) storeDraft();
      else sessionStorage.removeItem(form.dataset.draft);
    } while (unsaved && !leaving);
  }

  function scheduleSync() {
    if (leaving) return;
    lastSent = performance.now();
    pendingRequest ??= syncWithServer()
      .catch(() => {
        unsaved = Boolean(form); // retried when the server is reachable again
        if (status) status.textContent = "Not saved: the hub has stopped. Run grader quiz web again.";
      })
      .finally(() => (pendingRequest = null));
  }

  form?.addEventListener("input", () => {
    unsaved = true;
    scheduleSync();
  });
  addEventListener("submit", (event) => {
    leaving = true;
    if (!pendingRequest) return;
    event.preventDefault();
    pendingRequest.then(() => event.target.requestSubmit(event.submitter));
  });
  setInterval(() => {
    const left = Math.max(0, Math.ceil((deadline - performance.now()) / 1000));
    const time = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
    clock.textContent = paused ? "Paused" : `${time} left`;
    clock.classList.toggle("bad", left <= 60);
    if (!left || unsaved || performance.now() - lastSent > 5000) scheduleSync();
  }, 500);
}

addEventListener("pageshow", (event) => event.persisted && location.reload());
if (form) {
  persistDraft();
  bindInputHandlers();
}
// Enter in a field would activate the form's first button, even from the exam's card.
document.querySelector("#start .pair")?.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches("input")) return;
  event.preventDefault();
  event.target.closest(".card").querySelector("button").click();
});
document.querySelectorAll(".stepper").forEach(bindStepper);
document.querySelectorAll(".clock").forEach(runExamClock);

// Focus without scrolling, so that a long question is shown from its start.
const initialField = fields.find((field) => field.ariaInvalid || field.checked) ?? fields[0];
(initialField ?? document.querySelector("[data-focus]"))?.focus({ preventScroll: true });
const verdict = document.querySelector("section .verdict");
if (verdict && initialField?.type === "text") initialField.select();
verdict?.scrollIntoView({ block: "center" });
