// The picture of a flow that has not been imported yet. It is drawn as the canvas will draw it, one group at a time.

import { find, findAll, make } from "./dom.js";
import { drawEdges, drawItems, extentOf, lineOf, newEdge, newItem, settle } from "./drawing.js";

export class Picture {
  /** @param {HTMLElement} frame has a template for each group */
  constructor(frame) {
    this.frame = frame;
    this.world = find(".world", frame);
    this.groups = new Map(findAll("template", frame).map((template) => [template.dataset.scene ?? "", /** @type {HTMLTemplateElement} */ (template).content]));
    this.group = "";
    this.area = { x: 0, y: 0, width: 1, height: 1 };
    /** @type {import("./drawing.js").Item | undefined} */
    this.marked = undefined;
    /** @type {Map<string, import("./drawing.js").Item>} */
    this.items = new Map();
    // A group that is all there is would make a dull picture.
    let only = [""];
    while (only.length === 1 && this.groups.has(only[0] ?? "")) {
      this.group = only[0] ?? "";
      only = this.idsIn(this.group, ".node");
    }
    this.enter(this.group);
    new ResizeObserver(() => this.fit()).observe(frame);
  }

  /** @type {(group: string, selector: string) => string[]} */
  idsIn(group, selector) {
    return findAll(selector, this.groups.get(group)).map(({ dataset }) => dataset.id ?? "");
  }

  /** @param {string} group */
  enter(group) {
    const root = document.importNode(find("div", this.groups.get(group)), true);
    const items = new Map(findAll(".item", root).map((element) => [element.dataset.id ?? "", newItem(element.dataset.id ?? "", element, "")]));
    const edges = new Map(findAll(".queue", root).map((element) => [element.dataset.queue ?? "", newEdge(element.dataset.queue ?? "", element, "")]));
    const lines = lineOf("svg", "edges");
    lines.append(...[...edges.values()].map(({ line }) => line));
    find(".trail", this.frame).replaceChildren(...find("nav", root).children);
    this.world.replaceChildren(make("div", {}, ...findAll(".label", root)), lines, make("div", {}, ...findAll(".queue, .node", root)));
    settle({ items, edges });
    drawItems([...items.values()]);
    drawEdges({ items, edges }, [...edges.values()]);
    Object.assign(this, { group, items, marked: undefined, area: extentOf({ items, edges }) ?? this.area });
    this.fit();
  }

  /**
   * Marks a processor in whichever group, and comes close enough to read it. Any other id shows the whole group.
   * @param {string} id
   */
  show(id) {
    const group = this.items.has(id) ? this.group : [...this.groups.keys()].find((other) => this.idsIn(other, ".node").includes(id));
    if (group !== undefined && group !== this.group) this.enter(group);
    this.marked?.element.classList.remove("selected");
    this.marked = this.items.get(id);
    this.marked?.element.classList.add("selected");
    this.fit();
  }

  fit() {
    const [{ clientWidth, clientHeight }, margin, legible] = [this.frame, 40, 0.6];
    const whole = Math.min(1, (clientWidth - 2 * margin) / this.area.width, (clientHeight - 2 * margin) / this.area.height);
    const [{ x, y, width, height }, scale] = this.marked && whole < legible ? [this.marked, legible] : [this.area, whole];
    this.world.style.transform = `translate(${Math.round(clientWidth / 2 - (x + width / 2) * scale)}px, ${Math.round(clientHeight / 2 - (y + height / 2) * scale)}px) scale(${scale})`;
    this.world.classList.toggle("far", scale < 0.25);
  }
}
