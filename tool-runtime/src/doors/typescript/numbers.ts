// JavaScript reads every JSON number as a float. These keep that from changing an amount unnoticed.

/** Starts a string that stands for a number. Random, so that no result can pose as one. */
const DIGITS = `digits-${Math.random().toString(36).slice(2)}:`;

/** `JSON.parse`, except that a number which a float would respell is held for `writeExactly`. */
function parseExactly(json: string): any {
  let inString = false;
  const held = json.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') inString = !inString;
    const survives = String(Number(token)) === token && !isLongInteger(token);
    return inString || token === '"' || survives ? token : `"${DIGITS}${token}"`;
  });
  return JSON.parse(held);
}

function writeExactly(value: unknown): string {
  return JSON.stringify(value).replace(new RegExp(`"${DIGITS}([^"]*)"`, "g"), "$1");
}

/** A value from `parseExactly` for ordinary code. An integer past 2^53 is a string of its digits. */
function withPlainNumbers(value: unknown): any {
  return JSON.parse(JSON.stringify(value), (_, each) => {
    if (typeof each !== "string" || !each.startsWith(DIGITS)) return each;
    const digits = each.slice(DIGITS.length);
    return isLongInteger(digits) ? digits : Number(digits);
  });
}

function isLongInteger(digits: string): boolean {
  return /^-?\d+$/.test(digits) && !Number.isSafeInteger(Number(digits));
}

/** The numbers in parsed arguments that may have lost digits where the tool wants them all. */
function roundedNumbers(value: unknown, schemas: JsonSchema[], root: JsonSchema, path: string): Issue[] {
  const branches = [...alternatives(schemas, root)];
  if (typeof value === "number") {
    const types = branches.flatMap((schema) => schema["type"] ?? []);
    // A float tells apart any two decimals of 15 digits, so a longer one may be what rounding left.
    const isShort = Number(value.toPrecision(15)) === value;
    const isExact = Number.isInteger(value)
      ? Number.isSafeInteger(value) || (types.includes("number") && isShort)
      : !types.includes("string") || (types.includes("number") && isShort);
    if (Number.isFinite(value) && isExact) return [];
    return [{ path, message: "JavaScript may have rounded this number; send it in quotes" }];
  }
  if (typeof value !== "object" || value === null) return [];
  const words = (key: string) => key.toLowerCase().replace(/[-_]/g, "");
  return Object.entries(value).flatMap(([key, child]) => {
    const inner = branches.flatMap((schema) => {
      if (Array.isArray(value)) return [schema["prefixItems"]?.[key] ?? schema["items"]];
      const declared = Object.entries(schema["properties"] ?? {}).filter(([name]) => words(name) === words(key));
      return declared.length > 0 ? declared.map(([, property]) => property) : [schema["additionalProperties"]];
    });
    return roundedNumbers(child, inner, root, `${path}/${key.replace(/~/g, "~0").replace(/\//g, "~1")}`);
  });
}

/** The schemas themselves, and every branch and reference that they lead to. */
function alternatives(schemas: unknown[], root: JsonSchema, found = new Set<JsonSchema>()): Set<JsonSchema> {
  for (const schema of schemas as JsonSchema[]) {
    if (typeof schema !== "object" || schema === null || found.has(schema)) continue;
    found.add(schema);
    const target = schema["$ref"]
      ?.split("/")
      .slice(1)
      .reduce((parent: any, key: string) => parent?.[decodeURIComponent(key).replace(/~1/g, "/").replace(/~0/g, "~")], root);
    alternatives([target, ...["anyOf", "oneOf", "allOf"].flatMap((keyword) => schema[keyword] ?? [])], root, found);
  }
  return found;
}
