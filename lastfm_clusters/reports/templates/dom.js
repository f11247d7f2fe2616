// Helpers for both pages. A page's scripts are concatenated, so they share one top-level scope.
"use strict";

/** Return the element with this id. */
const getElement = id => document.getElementById(id);

/** Return value limited to the range from min to max. */
const clamp = (value, min, max) => Math.max(min, Math.min(value, max));

/** Return the sum of getValue(item) over items. */
const sumBy = (items, getValue) => items.reduce((total, item) => total + getValue(item), 0);

/** Set attributes, append the truthy children (nodes, plain text or arrays), and return the element. */
function populateElement(element, attributes, ...children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat(2)) {
    if (child) element.append(child);
  }
  return element;
}

/** Return a new HTML element. Strings among the children are never parsed as markup. */
function createElement(tagName, attributes = {}, ...children) {
  return populateElement(document.createElement(tagName), attributes, ...children);
}

const data = JSON.parse(getElement("data").textContent);
