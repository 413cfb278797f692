import assert from "node:assert/strict";
import { createHmac, generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { ClientCredentialsProvider, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { adaNotes, connect, freePort, listNotes, negotiations, notes, start, withToken } from "./support.mjs";

const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");

/** An authorization server with one client, `ada`, and one RSA key at a time. */
class Issuer {
  async listen(t) {
    const server = createServer(async (request, response) => {
      const body = await this.answer(request);
      response.writeHead(body ? 200 : 404, { "content-type": "application/json" }).end(JSON.stringify(body ?? {}));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    t.after(() => server.close().closeAllConnections());
    this.url = `http://127.0.0.1:${server.address().port}`;
    this.rotate();
  }

  rotate() {
    this.key = { kid: randomUUID(), ...generateKeyPairSync("rsa", { modulusLength: 2048 }) };
  }

  async answer(request) {
    if (request.url === "/.well-known/oauth-authorization-server") {
      return {
        issuer: this.url,
        authorization_endpoint: `${this.url}/authorize`,
        token_endpoint: `${this.url}/token`,
        jwks_uri: `${this.url}/keys`,
        response_types_supported: ["code"],
        grant_types_supported: ["client_credentials"],
        token_endpoint_auth_methods_supported: ["client_secret_basic"],
      };
    }
    if (request.url === "/keys") {
      return { keys: [{ ...this.key.publicKey.export({ format: "jwk" }), kid: this.key.kid, use: "sig", alg: "RS256" }] };
    }
    if (request.url === "/token" && request.headers.authorization === `Basic ${btoa("ada:secret")}`) {
      // The client can know the audience only from the server's metadata.
      const aud = new URLSearchParams(await text(request)).get("resource");
      return { access_token: this.token({ aud }), token_type: "Bearer", expires_in: 3600 };
    }
  }

  token(changes, alg = "RS256") {
    const claims = { iss: this.url, sub: "ada", exp: Math.floor(Date.now() / 1000) + 3600, ...changes };
    const signed = `${encode({ alg, kid: this.key.kid })}.${encode(claims)}`;
    const signatures = {
      RS256: () => sign("sha256", signed, this.key.privateKey),
      RS512: () => sign("sha512", signed, this.key.privateKey),
      HS256: () => createHmac("sha256", this.key.publicKey.export({ type: "spki", format: "pem" })).update(signed).digest(),
      none: () => Buffer.alloc(0),
    };
    return `${signed}.${signatures[alg]().toString("base64url")}`;
  }
}

async function setUp(t) {
  const issuer = new Issuer();
  await issuer.listen(t);
  const address = `127.0.0.1:${await freePort()}`;
  const settings = `\n[auth.oauth]\nissuer = "${issuer.url}"\nresource = "http://${address}/mcp"\n`;
  return { issuer, url: (await start(t, await notes(t, settings), address)).url };
}

async function status(url, token) {
  return (await fetch(url, { method: "POST", headers: { authorization: `Bearer ${token}` } })).status;
}

for (const [mode, version] of Object.entries(negotiations)) {
  test(`the official client discovers the metadata and calls a tool, at ${version}`, async (t) => {
    const { issuer, url } = await setUp(t);
    const authProvider = new ClientCredentialsProvider({
      clientId: "ada",
      clientSecret: "secret",
      expectedIssuer: issuer.url,
    });
    const client = await connect(t, new StreamableHTTPClientTransport(new URL(url), { authProvider }), mode);
    assert.deepEqual(await listNotes(client), adaNotes);
  });
}

test("bad tokens get 401, and a rotated key is picked up", async (t) => {
  const { issuer, url } = await setUp(t);
  const before = issuer.token({ aud: url });
  assert.deepEqual(await listNotes(await connect(t, withToken(url, before))), adaNotes);

  assert.equal(await status(url, issuer.token({ aud: url, exp: Math.floor(Date.now() / 1000) - 1 })), 401);
  assert.equal(await status(url, issuer.token({ aud: "https://other.example/mcp" })), 401);
  for (const alg of ["none", "HS256", "RS512"]) assert.equal(await status(url, issuer.token({ aud: url }, alg)), 401, alg);

  issuer.rotate();
  const after = await connect(t, withToken(url, issuer.token({ aud: url, sub: "bram" })));
  assert.deepEqual(await listNotes(after), [{ id: 2, body: "Porto" }]);
  assert.equal(await status(url, before), 401);
});
