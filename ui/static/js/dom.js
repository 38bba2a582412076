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
 * Returns the elements that have a data attribute, by its value.
 * @param {string} name
 * @returns {Map<string, HTMLElement>}
 */
export function byData(name) {
  const all = /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(`[data-${name}]`));
  return new Map([...all].map((element) => [element.getAttribute(`data-${name}`) ?? "", element]));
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
