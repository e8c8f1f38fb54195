// `node:path`, for POSIX.

import { host, wrongType } from "./native.js";

const text = (value) => (typeof value === "string" ? value : wrongType("path", "of type string"));
const isAbsolute = (name) => text(name).startsWith("/");
const trimmed = (name) => text(name).replace(/(?<=.)\/+$/, "");

function normalize(name) {
  const kept = [];
  for (const part of text(name).split("/")) {
    if (part === ".." && kept.length && kept.at(-1) !== "..") kept.pop();
    else if (part && part !== "." && (part !== ".." || !isAbsolute(name))) kept.push(part);
  }
  const whole = (isAbsolute(name) ? "/" : "") + kept.join("/") || ".";
  return name.endsWith("/") && whole !== "/" ? `${whole}/` : whole;
}

const join = (...names) => normalize(names.filter(text).join("/"));

function resolve(...names) {
  const root = names.findLastIndex(isAbsolute);
  return trimmed(join(...(root < 0 ? [host("getcwd"), ...names] : names.slice(root))));
}

function relative(from, to) {
  const [start, end] = [from, to].map((name) => resolve(name).split("/").filter(Boolean));
  let shared = 0;
  while (shared < start.length && start[shared] === end[shared]) shared++;
  return [...start.slice(shared).fill(".."), ...end.slice(shared)].join("/");
}

function dirname(name) {
  const cut = trimmed(name).lastIndexOf("/");
  return cut < 0 ? "." : name.slice(0, cut) || "/";
}

function basename(name, suffix) {
  const base = trimmed(name).split("/").at(-1);
  return suffix && base !== suffix && base.endsWith(suffix) ? base.slice(0, -suffix.length) : base;
}

const extname = (name) => (basename(name) === ".." ? "" : (/(?<=.)\.[^.]*$/.exec(basename(name))?.[0] ?? ""));

function parse(name) {
  const [base, ext] = [basename(name), extname(name)];
  const dir = trimmed(name).includes("/") ? dirname(name) : "";
  return { root: isAbsolute(name) ? "/" : "", dir, base, ext, name: basename(base, ext) };
}

function format({ root = "", dir = root, name = "", ext = "", base = name + ext.replace(/^(?=[^.])/, ".") }) {
  return dir && dir !== root ? `${dir}/${base}` : dir + base;
}

export const path = { sep: "/", delimiter: ":", basename, dirname, extname, format, isAbsolute, join, normalize, parse, relative, resolve };
path.posix = path;
