// The points of one variable for what was typed or chosen: NaN if nothing was.
function pointsOf(variable, value) {
  if (variable.levels) return new Map(variable.levels).get(value) ?? NaN;
  return value === "" ? NaN : variable.pointsAtLow + (Number(value) - variable.low) * variable.perUnit;
}

function calculate(nomogram, values) {
  const total = nomogram.variables.reduce((sum, variable, place) => sum + pointsOf(variable, values[place]), 0);
  const survival = nomogram.horizons.map(([, hazard, perPoint]) => Math.exp(-hazard * Math.exp(total * perPoint)));
  return { total, survival };
}

function describe(nomogram, values) {
  const { total, survival } = calculate(nomogram, values);
  if (Number.isNaN(total)) return "Fill in every value.";
  const chances = nomogram.horizons.map(([months], place) => `${months} months: ${(100 * survival[place]).toFixed(1)}%`);
  const outside = nomogram.variables.filter((each, place) => values[place] < each.low || values[place] > each.high);
  const warning = outside.map((each) => ` ${each.name} is outside the range that the model has seen.`).join("");
  return `${total.toFixed(1)} points. Free of the event at ${chances.join(", ")}.${warning}`;
}

function buildCalculator(form) {
  const nomogram = JSON.parse(form.dataset.nomogram);
  const fields = nomogram.variables.map((variable) => {
    const field = document.createElement(variable.levels ? "select" : "input");
    if (variable.levels) {
      field.append(...variable.levels.map(([level]) => new Option(level, level)));
    } else {
      const range = [variable.low, variable.high].map((end) => Number(end.toPrecision(3))).join(" to ");
      Object.assign(field, { type: "number", step: "any", placeholder: range });
    }
    const label = document.createElement("label");
    label.append(variable.name, field);
    form.append(label);
    return field;
  });
  const output = form.appendChild(document.createElement("output"));
  form.oninput = () => (output.textContent = describe(nomogram, fields.map((field) => field.value)));
  form.onsubmit = () => false;
  form.oninput();
}
