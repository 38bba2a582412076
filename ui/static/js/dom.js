// Typed look-ups in the page.

/**
 * Returns the first match, which must exist.
 * @param {string} selector
 * @param {ParentNode} [root]
 * @returns {HTMLElement}
 */
export function find(selector, root = document) {
  const element = root.querySelector(selector);
  if (!element) throw new Error(`the page has no ${selector}`);
  return /** @type {HTMLElement} */ (element);
}

/**
 * @param {string} selector
 * @param {ParentNode} [root]
 */
export const findAll = (selector, root = document) => [.../** @type {NodeListOf<HTMLElement>} */ (root.querySelectorAll(selector))];

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Control */

/**
 * Returns the first control in an element, which must have one.
 * @param {ParentNode} root
 */
export const controlIn = (root) => /** @type {Control} */ (find("input, textarea, select", root));

/** @param {string} selector */
export const findDialog = (selector) => /** @type {HTMLDialogElement} */ (find(selector));

/**
 * Makes an element. Strings among the children are text, never markup.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {object} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * Parses HTML that the server has rendered, and returns its first element.
 * @param {string} html
 */
export const parse = (html) => find("*", make("template", { innerHTML: html }).content);

/**
 * Returns a function that calls work once calls to it have paused.
 * @param {() => unknown} work
 * @param {number} pause in milliseconds
 */
export function debounced(work, pause) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, pause);
  };
}

/**
 * Returns the nearest match at or above an event's target.
 * @param {Event} event
 * @param {string} selector
 * @returns {HTMLElement | null}
 */
export function closest(event, selector) {
  return event.target instanceof Element ? event.target.closest(selector) : null;
}

/**
 * Sets the text of the element with the given data-field, if there is one.
 * @param {ParentNode} root
 * @param {string} name
 * @param {string} text
 */
export function setField(root, name, text) {
  const element = root.querySelector(`[data-field="${name}"]`);
  if (element && element.textContent !== text) element.textContent = text;
}

/** @type {WeakMap<Element, string>} */
const drawn = new WeakMap();

/**
 * Replaces an element's children unless they were made for the same key, which keeps the focus and any selected text.
 * @param {Element} element
 * @param {string} key
 * @param {() => (Node | string)[]} children
 */
export function redraw(element, key, children) {
  if (drawn.get(element) === key) return;
  drawn.set(element, key);
  element.replaceChildren(...children());
}

/**
 * Marks the one of some buttons that is chosen.
 * @param {HTMLElement[]} buttons
 * @param {(button: HTMLElement) => boolean} isChosen
 */
export function press(buttons, isChosen) {
  for (const button of buttons) button.ariaPressed = String(isChosen(button));
}

/**
 * Makes a node like a fresh one in place, which keeps the focus, and a click that is under way.
 * @param {ChildNode} shown
 * @param {ChildNode} fresh
 */
export function patch(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (!(shown instanceof Element && fresh instanceof Element && shown.tagName === fresh.tagName)) return shown.replaceWith(fresh);
  for (const name of shown.getAttributeNames()) if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of fresh.attributes) shown.setAttribute(name, value);
  const [old, wanted] = [[...shown.childNodes], [...fresh.childNodes]];
  wanted.forEach((child, i) => (old[i] ? patch(old[i], child) : shown.append(child)));
  for (const child of old.slice(wanted.length)) child.remove();
}
