// JavaScript reads every JSON number as a float. These keep that from changing an amount unnoticed.

/** How a result gives a whole number past 2^53, which a `number` would round. `BigInt` reads both. */
export type LongInteger = `${bigint}`;

/** Starts a string that stands for a number. Random, so that no result can pose as one. */
const DIGITS = `digits-${Math.random().toString(36).slice(2)}:`;

/** Matches all that a float might respell: many digits, an exponent, a last zero, a tiny fraction, or `-0`. */
const MAY_BE_RESPELLED = /\d(?:[\d.]{15}|[eE][\d+-]|\.\d*0(?!\d)|\.0{6})|-0(?![\d.])/;

/** `JSON.parse`, except that a number which a float would respell is held for `writeExactly`. */
function parseExactly(json: string): any {
  if (!MAY_BE_RESPELLED.test(json)) return JSON.parse(json);
  let inString = false;
  const held = json.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') inString = !inString;
    const survives = String(Number(token)) === token && !isLongInteger(token);
    return inString || token === '"' || survives ? token : `"${DIGITS}${token}"`;
  });
  return JSON.parse(held);
}

/** `JSON.stringify`, which also writes a `bigint` and the numbers that `parseExactly` held. */
function writeExactly(value: unknown): string {
  const held = JSON.stringify(value, (_, each) => (typeof each === "bigint" ? `${DIGITS}${each}` : each));
  return held.replace(new RegExp(`"${DIGITS}([^"]*)"`, "g"), "$1");
}

/** Changes a value from `parseExactly`, in place, for ordinary code. An integer past 2^53 is a string of its digits. */
function withPlainNumbers(value: any): any {
  if (typeof value === "string" && value.startsWith(DIGITS)) {
    const digits = value.slice(DIGITS.length);
    return isLongInteger(digits) ? digits : Number(digits);
  }
  if (Array.isArray(value)) return value.map(withPlainNumbers);
  if (typeof value === "object") for (const key in value) value[key] = withPlainNumbers(value[key]);
  return value;
}

function isLongInteger(digits: string): boolean {
  return /^-?\d+$/.test(digits) && !Number.isSafeInteger(Number(digits));
}

/** The numbers in parsed arguments that may have lost digits where the tool wants them all. */
function roundedNumbers(input: unknown, root: JsonSchema): Issue[] {
  const issues: Issue[] = [];
  const keys: string[] = [];
  function visit(value: unknown, place: Place) {
    if (typeof value === "number" && !isExact(value, place.types)) {
      const path = keys.map((key) => `/${key.replace(/~/g, "~0").replace(/\//g, "~1")}`).join("");
      issues.push({ path, message: "JavaScript may have rounded this number; send it in quotes" });
    }
    if (typeof value !== "object" || value === null) return;
    for (const [key, child] of Object.entries(value)) {
      keys.push(key);
      visit(child, Array.isArray(value) ? place.item(Number(key)) : place.member(key));
      keys.pop();
    }
  }
  visit(input, new Place([root], root));
  return issues;
}

function isExact(value: number, types: string[]): boolean {
  if (!Number.isFinite(value)) return false;
  if (Number.isInteger(value) ? Number.isSafeInteger(value) : !types.includes("string")) return true;
  // A float tells apart any two decimals of 15 digits, so a longer one may be what rounding left.
  return types.includes("number") && Number(value.toPrecision(15)) === value;
}

/** What the schemas say of one place in the arguments. The rows of a long array share theirs. */
class Place {
  readonly types: string[];
  private readonly root: JsonSchema;
  private readonly branches: JsonSchema[];
  private readonly tupleLength: number;
  private readonly inner = new Map<string | number, Place>();

  constructor(schemas: unknown[], root: JsonSchema) {
    this.root = root;
    this.branches = [...alternatives(schemas, root)];
    this.types = this.branches.flatMap((schema) => schema["type"] ?? []);
    this.tupleLength = Math.max(0, ...this.branches.map((schema) => schema["prefixItems"]?.length ?? 0));
  }

  item(index: number): Place {
    return this.enter(Math.min(index, this.tupleLength), (schema) => [schema["prefixItems"]?.[index] ?? schema["items"]]);
  }

  member(key: string): Place {
    return this.enter(key, (schema) => {
      const words = (name: string) => name.toLowerCase().replace(/[-_]/g, "");
      const declared = Object.entries(schema["properties"] ?? {}).filter(([name]) => words(name) === words(key));
      return declared.length > 0 ? declared.map(([, property]) => property) : [schema["additionalProperties"]];
    });
  }

  private enter(key: string | number, schemasOf: (schema: JsonSchema) => unknown[]): Place {
    if (!this.inner.has(key)) this.inner.set(key, new Place(this.branches.flatMap(schemasOf), this.root));
    return this.inner.get(key)!;
  }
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
