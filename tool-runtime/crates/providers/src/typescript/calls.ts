export type ToolName = keyof Tools & string;
export type ToolInput<Name extends ToolName> = Tools[Name]["input"];
export type ToolOutput<Name extends ToolName> = Tools[Name]["output"];

export type JsonSchema = { [keyword: string]: any };

export interface ToolDefinition {
  name: string;
  /** As a model sees it, with the similes and examples. */
  description: string;
  inputSchema: JsonSchema;
  outputSchema?: JsonSchema;
  tags: string[];
  readOnly: boolean;
  needsConsent: boolean;
  /** The program that wrote this module leaves the tool to its client. */
  clientOnly: boolean;
}

export interface CallOptions {
  id?: string;
  signal?: AbortSignal;
  /** For a WebAssembly registry. A server knows its user by the token, and so refuses this. */
  user?: string;
  session?: string;
  /** The call runs at most once; a repeat gets the first result. */
  idempotencyKey?: string;
  /** Asked when a tool needs consent. Anything but `true` is a refusal. */
  approve?: (request: { tool: string; arguments: string; preview?: string; question: string }) => boolean | Promise<boolean>;
  /** Asked when a tool has a form, whose schema is flat. Gives the fields' values, or nothing to decline. */
  fill?: (form: { message: string; schema: JsonSchema }) => object | null | undefined | Promise<object | null | undefined>;
  /** Asked when a tool sends the user to a web page. Anything but `true` is a refusal. */
  open?: (page: { message: string; url: string }) => boolean | Promise<boolean>;
}

/** Where tools run: the `ToolRegistry` of a WebAssembly build, or what `connect` gives. */
export interface ToolRunner {
  names(): string[];
  /** Resolves to the JSON text of `{"output"}` or `{"error"}`. */
  call(name: string, json: string, options?: CallOptions): Promise<string>;
}

export interface Issue {
  /** A JSON pointer. */
  path: string;
  message: string;
}

/** A failed call. Its message is the text that a model corrects itself from. */
export class ToolError extends Error {
  override readonly name = "ToolError";
  readonly kind: string;
  readonly issues: Issue[];

  constructor({ kind, message, issues = [] }: { kind: string; message: string; issues?: Issue[] }) {
    super(message + issues.map((issue) => `\n- ${issue.path && `${issue.path}: `}${issue.message}`).join(""));
    this.kind = kind;
    this.issues = issues;
  }
}

export type ContentBlock =
  | { type: "text"; text: string }
  | { type: "image" | "audio"; data: string; mimeType: string }
  | { type: "resource"; resource: { uri: string; mimeType?: string; text?: string; blob?: string } };

/** The result of a tool that has no output schema and returns images, audio or files. */
export interface ToolContent {
  toolContent: ContentBlock[];
  output?: unknown;
}

/** Calls a tool with typed arguments. Throws a `ToolError` if the call fails. */
export async function callTool<Name extends ToolName>(
  runner: ToolRunner,
  name: Name,
  input: ToolInput<Name>,
  options?: CallOptions,
): Promise<ToolOutput<Name>> {
  return withPlainNumbers(await callExactly(runner, name, input, options));
}

/** Resolves to the result as `parseExactly` reads it. */
async function callExactly(runner: ToolRunner, name: ToolName, input: unknown, options?: CallOptions): Promise<unknown> {
  const { inputSchema, outputSchema }: ToolDefinition = definitions[name];
  const issues = roundedNumbers(input, inputSchema);
  if (issues.length > 0) throw new ToolError({ kind: "invalid_arguments", message: "invalid arguments", issues });
  const { output = null, content, error } = parseExactly(await runner.call(name, writeExactly(input ?? {}), options));
  if (error) throw new ToolError(error);
  return content && !outputSchema ? { toolContent: content, ...(output !== null && { output }) } : output;
}
