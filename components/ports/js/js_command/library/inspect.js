// Showing values as Node's `util.inspect` and `util.format` do.

import { isObject, native, PENDING, REJECTED } from "./native.js";

const CUSTOM = Symbol.for("nodejs.util.inspect.custom");
const ESCAPES = { "\n": "\\n", "\t": "\\t", "\r": "\\r", "\b": "\\b", "\f": "\\f", "\\": "\\\\" };
const BOXES = { Number, String, Boolean, BigInt, Symbol };
const MAX_COLUMNS = 15;
const INTERNAL_FRAME = /\n {4}at .*(node:internal\/|\(native\)).*/g;

export function inspect(value, options, depth) {
  const chosen = isObject(options) ? options : { showHidden: options, ...(depth !== undefined && { depth }) };
  const settings = { ...inspect.defaultOptions, ...chosen };
  settings.depth ??= Infinity;
  settings.maxArrayLength ??= Infinity;
  settings.maxStringLength ??= Infinity;
  return new Inspector(settings).show(value, 0);
}

inspect.custom = CUSTOM;
inspect.defaultOptions = { depth: 2, breakLength: 80, compact: 3, maxArrayLength: 100, maxStringLength: 10000 };

function quoted(text) {
  const mark = ["'", '"', "`"].find((each) => !text.includes(each) && (each !== "`" || !text.includes("${"))) ?? "'";
  const escaped = text.replace(/[\0-\x1f\x7f-\x9f\\']|\p{Surrogate}/gu, (character) => {
    if (character === "'") return mark === "'" ? "\\'" : character;
    const code = character.charCodeAt(0).toString(16).toUpperCase();
    return ESCAPES[character] ?? (code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`);
  });
  return mark + escaped + mark;
}

function constructorName(value) {
  for (let object = value; object; object = Object.getPrototypeOf(object)) {
    const found = Object.getOwnPropertyDescriptor(object, "constructor")?.value;
    if (typeof found === "function" && found.name && found.prototype && value instanceof found) return found.name;
  }
  return null;
}

const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const isIndex = (key) => typeof key === "string" && /^(0|[1-9]\d*)$/.test(key);

class Inspector {
  open = [];
  circular = new Map();
  indent = 0;
  lastDepth = 0;

  constructor(settings) {
    this.settings = settings;
  }

  show(value, depth) {
    if (!isObject(value) && typeof value !== "function") return this.primitive(value);
    while (native.className(value) === "Proxy") value = native.proxyTarget(value);
    const custom = this.settings.customInspect !== false && value[CUSTOM];
    if (typeof custom === "function" && value.constructor?.prototype !== value) {
      const left = this.settings.depth - depth;
      const shown = custom.call(value, left, { ...this.settings, depth: left, stylize: String }, inspect);
      if (typeof shown === "string") return shown.replaceAll("\n", `\n${" ".repeat(this.indent)}`);
      if (shown !== value) return this.show(shown, depth);
    }
    if (!this.open.includes(value)) return this.object(value, depth);
    if (!this.circular.has(value)) this.circular.set(value, this.circular.size + 1);
    return `[Circular *${this.circular.get(value)}]`;
  }

  primitive(value) {
    if (typeof value === "bigint") return `${value}n`;
    if (typeof value !== "string") return Object.is(value, -0) ? "-0" : String(value);
    const { breakLength, maxStringLength, compact } = this.settings;
    const over = value.length - maxStringLength;
    const text = value.slice(0, maxStringLength);
    const splits = compact !== true && text.length > Math.max(16, breakLength - this.indent - 4);
    const lines = splits ? text.split(/(?<=\n)/) : [text];
    return lines.map(quoted).join(` +\n${" ".repeat(this.indent + 2)}`) + (over > 0 ? `... ${plural(over, "more character")}` : "");
  }

  nested(value, depth) {
    this.indent += 2;
    const text = this.show(value, depth + 1);
    this.indent -= 2;
    return text;
  }

  object(value, depth) {
    const name = constructorName(value);
    const tag = typeof value[Symbol.toStringTag] === "string" && value[Symbol.toStringTag];
    const isTagged = tag && tag !== name && !Object.prototype.propertyIsEnumerable.call(value, Symbol.toStringTag);
    const prefix = (fallback, size = "") =>
      `${name ? name + size : `[${fallback}${size}: null prototype]`} ${isTagged && tag !== (name ?? fallback) ? `[${tag}] ` : ""}`;
    const { base = "", start = "{", items, isList, skips } = this.form(value, name, prefix, depth);
    const keys = Reflect.ownKeys(value).filter(
      (key) => (this.settings.showHidden || Object.prototype.propertyIsEnumerable.call(value, key)) && !skips?.(key),
    );
    if (value instanceof Error) keys.push(...["cause", "errors"].filter((key) => Object.hasOwn(value, key) && !keys.includes(key)));
    const end = isList ? "]" : "}";
    if (!keys.length && !items) return base || start + end;
    if (depth > this.settings.depth) return name ? `[${prefix("Object").trim()}]` : prefix("Object").trim();

    this.open.push(value);
    this.lastDepth = depth;
    const listed = items?.() ?? [];
    const entries = [...listed, ...keys.map((key) => this.property(value, key, depth))];
    this.open.pop();
    if (this.settings.sorted && !isList) entries.sort();
    const reference = this.circular.has(value) ? `<ref *${this.circular.get(value)}>` : "";
    const heading = [reference, base, start].filter(Boolean).join(" ");
    return this.joined(heading, entries, end, depth, isList && value);
  }

  /** What comes before the properties, for each kind of object. */
  form(value, name, prefix, depth) {
    const kind = native.className(value);
    const show = (item) => this.nested(item, depth);
    const capped = (all, describe) => {
      const over = all.length - this.settings.maxArrayLength;
      return [...all.slice(0, this.settings.maxArrayLength).map(describe), ...(over > 0 ? [`... ${plural(over, "more item")}`] : [])];
    };
    if (Array.isArray(value) || kind === "Arguments") {
      const label = kind === "Arguments" ? "[Arguments] " : name === "Array" ? "" : prefix("Array", `(${value.length})`);
      return { start: `${label}[`, isList: true, skips: isIndex, items: value.length && (() => this.elements(value, depth)) };
    }
    if (ArrayBuffer.isView(value) && kind !== "DataView") {
      const items = value.length && (() => capped([...value], show));
      return { start: `${prefix(kind, `(${value.length})`)}[`, isList: true, skips: isIndex, items };
    }
    if (typeof value === "function") return { base: functionLabel(value, name) };
    if (value instanceof Error) {
      const base = errorLabel(value, name).replaceAll("\n", `\n${" ".repeat(this.indent)}`);
      return { base, skips: (key) => ["name", "message", "stack"].includes(key) && (key === "stack" || base.includes(value[key])) };
    }
    if (Object.hasOwn(BOXES, kind) && name === kind) {
      return { base: `[${kind}: ${this.primitive(BOXES[kind].prototype.valueOf.call(value))}]`, skips: isIndex };
    }
    switch (kind) {
      case "Set":
      case "Map": {
        const describe = kind === "Set" ? show : ([key, item]) => `${show(key)} => ${show(item)}`;
        return { start: `${prefix(kind, `(${value.size})`)}{`, items: value.size && (() => capped([...value], describe)) };
      }
      case "Date":
        return { base: `${name === kind ? "" : prefix(kind)}${Number.isNaN(+value) ? "Invalid Date" : value.toISOString()}` };
      case "RegExp":
        return { base: String(value) };
      case "Promise": {
        const state = native.promiseState(value);
        const settled = () => `${state === REJECTED ? "<rejected> " : ""}${show(native.promiseResult(value))}`;
        return { start: `${prefix(kind)}{`, items: () => [state === PENDING ? "<pending>" : settled()] };
      }
      case "ArrayBuffer": {
        const bytes = () => new Uint8Array(value).slice(0, 50).toHex().replace(/..(?=.)/g, "$& ");
        return { start: `${prefix(kind)}{`, items: () => [`[Uint8Contents]: <${bytes()}>`, `byteLength: ${value.byteLength}`] };
      }
      case "WeakSet":
      case "WeakMap":
      case "Map Iterator":
      case "Set Iterator":
        return { start: `${kind.endsWith("Iterator") ? `[${kind}] ` : prefix(kind)}{`, items: () => ["<items unknown>"] };
      case "Generator":
      case "AsyncGenerator":
        return { start: `Object [${kind}] {` };
    }
    const label = value[Symbol.toStringTag] === "Module" ? "[Module: null prototype] " : prefix("Object");
    return { start: `${label === "Object " ? "" : label}{` };
  }

  elements(array, depth) {
    const entries = [];
    let place = 0;
    while (place < array.length && entries.length < this.settings.maxArrayLength) {
      if (Object.hasOwn(array, place)) {
        entries.push(this.nested(array[place++], depth));
        continue;
      }
      const next = Number(Object.keys(array).find((key) => isIndex(key) && key > place) ?? array.length);
      entries.push(`<${plural(next - place, "empty item")}>`);
      place = next;
    }
    return place < array.length ? [...entries, `... ${plural(array.length - place, "more item")}`] : entries;
  }

  property(object, key, depth) {
    const { value, get, set, enumerable } = Object.getOwnPropertyDescriptor(object, key);
    const accessors = [get && "Getter", set && "Setter"].filter(Boolean).join("/");
    const isBracketed = typeof key === "symbol" || !enumerable;
    const label = isBracketed ? `[${String(key)}]` : /^[A-Za-z_]\w*$/.test(key) ? key : quoted(key);
    return `${label}: ${accessors ? `[${accessors}]` : this.nested(value, depth)}`;
  }

  /** One line is for what is short, and holds no more than `compact` levels. */
  joined(heading, entries, end, depth, list) {
    const { breakLength, compact } = this.settings;
    const levels = compact === true ? Infinity : Number(compact);
    const rows = list && levels && compact !== true && entries.length > 6 ? this.columns(entries, list) : entries;
    if (rows === entries && this.lastDepth - depth < levels) {
      const width = entries.reduce((sum, entry) => sum + entry.length + 2, this.indent + heading.length + 10);
      const line = `${heading} ${entries.join(", ")} ${end}`;
      if (width <= breakLength && !line.includes("\n")) return line;
    }
    const margin = `\n${" ".repeat(this.indent)}`;
    return `${heading}${margin}  ${rows.join(`,${margin}  `)}${margin}${end}`;
  }

  /** Many short items go in columns, in a block that looks roughly square. */
  columns(entries, list) {
    const items = entries.slice(0, entries.length > this.settings.maxArrayLength ? -1 : undefined);
    const longest = items.reduce((most, item) => Math.max(most, item.length), 0);
    const total = items.reduce((sum, item) => sum + item.length + 2, 0);
    const room = this.settings.breakLength - this.indent;
    if ((longest + 2) * 3 >= room || (total / (longest + 2) <= 5 && longest > 6)) return entries;
    const typical = Math.max(longest - 1 - Math.sqrt(longest + 2 - total / entries.length), 1);
    const square = Math.round(Math.sqrt(2.5 * typical * items.length) / typical);
    const count = Math.min(square, Math.floor(room / (longest + 2)), this.settings.compact * 4, MAX_COLUMNS);
    if (count <= 1) return entries;
    const widths = Array(count).fill(0);
    items.forEach((item, place) => (widths[place % count] = Math.max(widths[place % count], item.length)));
    const isNumeric = entries.every((_, place) => ["number", "bigint"].includes(typeof list[place]));
    const rows = [];
    for (let first = 0; first < items.length; first += count) {
      const cells = items.slice(first, first + count).map((item, column, row) => {
        const cell = `${isNumeric ? item.padStart(widths[column]) : item}`;
        return column === row.length - 1 ? cell : `${cell}, `.padEnd(widths[column] + 2);
      });
      rows.push(cells.join(""));
    }
    return [...rows, ...entries.slice(items.length)];
  }
}

function functionLabel(value, kind) {
  if (!/^class\b[^(]*?(\{|extends)/.test(Function.prototype.toString.call(value))) {
    return `[${kind ?? "Function"}${value.name ? `: ${value.name}` : " (anonymous)"}]`;
  }
  const parent = Object.getPrototypeOf(value)?.name;
  return `[class ${value.name || "(anonymous)"}${parent ? ` extends ${parent}` : ""}]`;
}

/** The engine's stack has only the frames, where V8's starts with the message. */
function errorLabel(error, name) {
  const stack = typeof error.stack === "string" ? error.stack : "";
  let title = Error.prototype.toString.call(error);
  if (error.name === "Error" && name && name !== "Error") title = name.includes("Error") ? title.replace("Error", name) : `${name} [Error]${title.slice(5)}`;
  const text = (/^ {4}at |^$/.test(stack) ? `${title}\n${stack}` : stack).replace(INTERNAL_FRAME, "").trimEnd();
  return text.includes("\n    at ") ? text : `[${text}]`;
}

const hasOwnText = (value) => typeof value.toString === "function" && !/\[native code\]/.test(value.toString);
const asNumber = (convert) => (value) =>
  typeof value === "bigint" ? `${value}n` : typeof value === "symbol" ? "NaN" : inspect(convert(value));

const SPECIFIERS = {
  s(value) {
    if (isObject(value) && !hasOwnText(value)) return inspect(value, { depth: 0 });
    return ["number", "bigint"].includes(typeof value) ? inspect(value) : String(value);
  },
  d: asNumber(Number),
  i: asNumber(parseInt),
  f: asNumber(parseFloat),
  j: (value) => JSON.stringify(value),
  o: (value) => inspect(value, { showHidden: true, depth: 4 }),
  O: (value) => inspect(value),
  c: () => "",
};

export function format(...values) {
  const parts = [];
  if (typeof values[0] === "string" && values.length > 1) {
    const fill = (whole, letter) => (letter === "%" ? "%" : values.length ? SPECIFIERS[letter](values.shift()) : whole);
    parts.push(values.shift().replace(/%([sdifjoOc%])/g, fill));
  }
  return [...parts, ...values.map((value) => (typeof value === "string" ? value : inspect(value)))].join(" ");
}
