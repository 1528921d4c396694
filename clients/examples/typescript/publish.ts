// Publishes a package with one ConfigMap. Usage: publish REPOSITORY PACKAGE
import { type Client, Code, ConnectError, createClient } from "@connectrpc/connect";
import { createGrpcTransport } from "@connectrpc/connect-node";

import { CaDEngine } from "./gen/lanai/engine/v1/engine_pb.js";
import { ErrorDetailSchema } from "./gen/lanai/engine/v1/errors_pb.js";

const configMap = `apiVersion: v1
kind: ConfigMap
metadata:
  name: greeting
data:
  text: Hello from TypeScript
`;

async function publish(engine: Client<typeof CaDEngine>, repository: string, packageName: string) {
  const draft = await engine.createPackageRevision({
    packageRevision: { spec: { repository, packageName, workspaceName: "v1" } },
  });
  const name = draft.packageRevision?.metadata?.name;

  // Each write names the version that it builds on, and returns the next.
  const edited = await engine.updateFiles({
    name,
    resourceVersion: draft.packageRevision?.metadata?.resourceVersion,
    files: { "greeting.yaml": { data: new TextEncoder().encode(configMap) } },
    partial: true,
  });
  const proposed = await engine.proposePackageRevision({
    name,
    resourceVersion: edited.packageRevision?.metadata?.resourceVersion,
  });
  const published = await engine.approvePackageRevision({
    name,
    resourceVersion: proposed.packageRevision?.metadata?.resourceVersion,
  });
  console.log(`Published ${name} as revision ${published.packageRevision?.spec?.revision}`);
}

// Prints the causes of an error. To handle one, match on its reason.
function report(error: ConnectError) {
  console.error(`${Code[error.code]}: ${error.rawMessage}`);
  for (const detail of error.findDetails(ErrorDetailSchema)) {
    for (const cause of detail.violations) {
      console.error(`  ${cause.reason} (${cause.object}): ${cause.hint}`);
    }
  }
}

const transport = createGrpcTransport({
  // Plain text suits loopback only. Elsewhere, use https.
  baseUrl: `http://${process.env.LANAI_SERVER}`,
  defaultTimeoutMs: 60_000,
  interceptors: [
    (next) => (request) => {
      request.header.set("authorization", `Bearer ${process.env.LANAI_TOKEN}`);
      return next(request);
    },
  ],
});

const [repository, packageName] = process.argv.slice(2);
try {
  await publish(createClient(CaDEngine, transport), repository, packageName);
} catch (error) {
  report(ConnectError.from(error));
  process.exitCode = 1;
}
