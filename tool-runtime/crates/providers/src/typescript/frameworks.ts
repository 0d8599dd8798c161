export interface FrameworkOptions<Name extends ToolName> extends Omit<CallOptions, "id" | "signal" | "idempotencyKey"> {
  /** The tools to offer. By default, all that the runner has. */
  only?: readonly Name[];
}

function offered<Name extends ToolName>(runner: ToolRunner, only?: readonly Name[]): readonly Name[] {
  const names = runner.names();
  const missing = only?.find((name) => !names.includes(name));
  if (missing !== undefined) throw new Error(`this runner has no tool named ${missing}`);
  const unknown = only ? undefined : names.find((name) => !Object.hasOwn(definitions, name));
  if (unknown !== undefined) throw new Error(`this module lacks the tool ${unknown}; export it again, or set \`only\``);
  return only ?? (names as Name[]);
}

/** A result as a model reads it: a string without its quotes, and other JSON with all its digits. */
function asText(output: unknown): string {
  const json = writeExactly(output);
  return json.startsWith('"') ? (output as string) : json;
}

type Part = { text: string } | { data: string; mediaType: string };

/** A result as text and files, if it has any content blocks. */
function contentParts(definition: ToolDefinition, result: unknown): Part[] | undefined {
  const { toolContent, output } = (result ?? {}) as Partial<ToolContent>;
  if (definition.outputSchema || !Array.isArray(toolContent)) return undefined;
  const parts = toolContent.map((block): Part => {
    if (block.type === "text") return { text: block.text };
    if (block.type !== "resource") return { data: block.data, mediaType: block.mimeType };
    const { text, blob = "", mimeType = "application/octet-stream" } = block.resource;
    return text === undefined ? { data: blob, mediaType: mimeType } : { text };
  });
  return output === undefined ? parts : [{ text: asText(output) }, ...parts];
}

export interface VercelAITool<Schema, Output> {
  description: string;
  inputSchema: Schema;
  execute(input: unknown, call: { toolCallId: string; abortSignal?: AbortSignal }): Promise<Output>;
  toModelOutput(result: { input?: unknown; output: unknown }): any;
}

/**
 * Tools for the Vercel AI SDK's `generateText` and `streamText`.
 *
 *     import { jsonSchema } from "ai";
 *     const tools = createVercelAITools(runner, { jsonSchema });
 */
export function createVercelAITools<Schema, Name extends ToolName = ToolName>(
  runner: ToolRunner,
  { jsonSchema, only, ...options }: FrameworkOptions<Name> & { jsonSchema(schema: any): Schema },
): { [Each in Name]: VercelAITool<Schema, ToolOutput<Each>> } {
  const exactTexts = new WeakMap<object, string>();
  const tool = (name: Name): VercelAITool<Schema, unknown> => {
    const definition: ToolDefinition = definitions[name];
    return {
      description: definition.description,
      // Given no validator, the SDK leaves checking to the runtime, as every other front end does.
      inputSchema: jsonSchema(definition.inputSchema),
      async execute(input, { toolCallId: id, abortSignal: signal }) {
        const exact = await callExactly(runner, name, input, { ...options, id, ...(signal && { signal }) });
        const [text, output] = [asText(exact), withPlainNumbers(exact)];
        // A bare number has no identity to be found by, but its call's input has.
        const key = [output, input].find((value) => typeof value === "object" && value !== null);
        if (key) exactTexts.set(key, text);
        return output;
      },
      toModelOutput({ input, output }) {
        const value = contentParts(definition, output)?.map((part) =>
          "text" in part
            ? { type: "text", text: part.text }
            : { type: "file", data: { type: "data", data: part.data }, mediaType: part.mediaType },
        );
        if (value) return { type: "content", value };
        return { type: "text", value: exactTexts.get(output as object) ?? exactTexts.get(input as object) ?? asText(output) };
      },
    };
  };
  return Object.fromEntries(offered(runner, only).map((name) => [name, tool(name)])) as never;
}

/**
 * Tools for a LangChain agent.
 *
 *     import { DynamicStructuredTool, ToolMessage } from "langchain";
 *     const tools = createLangchainTools(runner, { DynamicStructuredTool, ToolMessage });
 */
export function createLangchainTools<Tool extends { call(...args: any[]): unknown }>(
  runner: ToolRunner,
  { DynamicStructuredTool, ToolMessage, only, ...options }: FrameworkOptions<ToolName> & {
    DynamicStructuredTool: new (fields: any) => Tool;
    ToolMessage: new (fields: any) => unknown;
  },
): Tool[] {
  return offered(runner, only).map((name) => {
    const definition: ToolDefinition = definitions[name];
    async function func(input: unknown, _run: unknown, config?: { toolCall?: { id?: string }; signal?: AbortSignal }) {
      const [id, signal] = [config?.toolCall?.id, config?.signal];
      try {
        const output = await callExactly(runner, name, input, { ...options, ...(id && { id }), ...(signal && { signal }) });
        return contentParts(definition, output)?.map(langchainBlock) ?? asText(output);
      } catch (error) {
        if (!(error instanceof ToolError) || !id) throw error;
        // Thrown, it would end an agent that has middleware instead of reaching the model.
        return new ToolMessage({ name, tool_call_id: id, status: "error", content: `Error: ${error.message}` });
      }
    }
    const fields = { name, description: definition.description, func };
    const tool = new DynamicStructuredTool({ ...fields, schema: definition.inputSchema });
    // LangChain would refuse `"42"` for a number, without saying where. The runtime checks instead.
    const unchecked = new DynamicStructuredTool({ ...fields, schema: {} });
    tool.call = unchecked.call.bind(unchecked);
    return tool;
  });
}

function langchainBlock(part: Part) {
  if ("text" in part) return { type: "text", text: part.text };
  const type = ["image", "audio"].find((kind) => part.mediaType.startsWith(`${kind}/`)) ?? "file";
  return { type, data: part.data, mimeType: part.mediaType };
}
