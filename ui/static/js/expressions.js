// Completes the names in a form's expressions, and shows their values on the preview's FlowFile.

import { pathOf, request } from "./api.js";
import { findAll, make } from "./dom.js";
import { givenSample } from "./preview.js";
import { completeIn, suggest } from "./suggestions.js";

/** @typedef {import("./suggestions.js").Input} Input */
/** @typedef {{name: string, signature: string, doc: string, starts?: boolean}} ExpressionFunction */
/** @typedef {{value: string, error?: string, unset?: string[]}} Result */

const controls = "[data-expression] > label :is(input, textarea), [data-expression] .pair > textarea";
const maxTexts = 200;
const usualAttributes = { filename: "", path: "", uuid: "", fileSize: "The content's size in bytes" };

/** @type {ExpressionFunction[]} */
let functions = [];
/** @type {Record<string, string>} */
let attributes = {};
let running = new AbortController();

/**
 * Returns whether a text ends within an expression, and not in its quotes or in a parameter.
 * @param {string} text
 */
function endsInExpression(text) {
  /** @type {string[]} */
  const open = [];
  for (const [token] of text.matchAll(/\\['"\\]|\$\$|[$#]\{|['"}]/g)) {
    const innermost = open.at(-1);
    if (token === innermost && !token.endsWith("{") || token === "}" && innermost?.endsWith("{")) open.pop();
    else if (token.endsWith("{") || innermost === "${" && `'"`.includes(token)) open.push(token);
  }
  return open.at(-1) === "${";
}

/** @param {string} name */
const quoted = (name) => (/^[a-z_][\w.-]*$/i.test(name) ? name : `'${name.replace(/['\\]/g, "\\$&").replace(/\$+(?=\{)/g, "$&$&")}'`);

completeIn(controls, (input) => {
  const caret = input.selectionStart ?? 0;
  const [before, after] = [input.value.slice(0, caret), input.value.slice(caret)];
  const [, opening, typed = ""] = before.match(/(\$\{|:)\s*([\w.-]*)$/) ?? [];
  if (!opening || !endsInExpression(before) || /^[\w.'"($#-]/.test(after)) return { list: [] };
  const starts = opening === "${";
  const known = [
    ...Object.entries(starts ? { ...usualAttributes, ...attributes } : {}).map(([name, detail]) => ({ name, label: name, detail, text: quoted(name), isOpen: false })),
    ...functions.filter((f) => Boolean(f.starts) === starts).map(({ name, signature, doc }) => (
      { name, label: signature, detail: doc.replaceAll("`", ""), text: `${name}()`, isOpen: !signature.endsWith("()") })),
  ];
  const rank = (/** @type {{name: string}} */ { name }) => (name === typed ? 0 : name.toLowerCase().indexOf(typed.toLowerCase()) + 1 || Infinity);
  const list = known.filter((item) => rank(item) < Infinity).sort((a, b) => rank(a) - rank(b)).map(({ label, detail, text, isOpen }) => ({
    label, detail,
    accept() {
      const start = caret - typed.length;
      input.setRangeText(text + (endsInExpression(before + after) ? "}" : ""), start, caret);
      input.selectionStart = input.selectionEnd = start + text.length - Number(isOpen);
    },
  }));
  return { list, isLikely: typed !== "" };
});

/**
 * @param {Result} result
 * @param {boolean} hasInput
 */
function view({ value, error, unset = [] }, hasInput) {
  const note = !unset.length ? "" : hasInput ? `Not set here: ${unset.join(", ")}` : "No data has come this way yet.";
  const shown = error ? make("span", { className: "failed" }, error) : make("code", { title: value }, value);
  return [hasInput || !note ? shown : "", note ? make("small", {}, note) : ""];
}

/**
 * @param {HTMLFormElement} form
 * @param {string} id the processor's
 */
export async function showValues(form, id) {
  running.abort();
  const { signal } = (running = new AbortController());
  const all = /** @type {Input[]} */ (findAll(controls, form));
  if (!form.querySelector("[data-expression]")) return;
  const inputs = all.filter(({ value }) => value.includes("${")).slice(0, maxTexts);
  const [answer, listed] = await Promise.all([
    request(`POST ${pathOf("processors", id)}/evaluate`, { texts: inputs.map(({ value }) => value), ...givenSample() }, signal),
    functions.length ? undefined : request("GET functions"),
  ]);
  if (listed?.ok) functions = JSON.parse(listed.text);
  if (signal.aborted) return;
  /** @type {{attributes: Record<string, string>, results: Result[]}} */
  const evaluation = answer.ok ? JSON.parse(answer.text) : { attributes: {}, results: [] };
  const isNews = listed || Object.keys(attributes).join() !== Object.keys(evaluation.attributes).join();
  attributes = evaluation.attributes;
  for (const output of findAll("output.evaluated", form)) output.remove();
  evaluation.results.forEach((result, i) => {
    const output = make("output", { className: "evaluated" }, ...view(result, Object.keys(attributes).length > 0));
    const [pair, label] = [inputs[i]?.closest(".pair"), inputs[i]?.closest("label")];
    pair ? pair.append(output) : label?.after(output);
  });
  if (isNews && document.activeElement?.matches(controls)) suggest(document.activeElement);
}
