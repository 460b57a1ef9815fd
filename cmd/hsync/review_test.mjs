// The browser's side of TestThePageInChromium.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import http from 'node:http';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';

const scene = JSON.parse(process.argv[2]);
const browser = await createRequire(import.meta.url)(scene.playwright).chromium.launch({
  executablePath: execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim(),
  args: ['--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
});
const { origin, hash } = new URL(scene.url);
const page = await browser.newPage();
page.setDefaultTimeout(60_000);
const complaints = [];
page.on('pageerror', (error) => complaints.push(error.message));
page.on('console', (message) => message.type() === 'error' && complaints.push(message.text()));
page.on('response', async (response) => response.ok() || complaints.push(`${response.url()}: ${await response.text()}`));
page.on('request', (request) => /^(data|file):/.test(request.url()) || request.url().startsWith(origin) || complaints.push(request.url()));

const rows = () => page.locator('.row .name > :first-child').allTextContents();
const button = (name) => page.getByRole('button', { name });
const press = async (...keys) => { for (const key of keys) await page.keyboard.press(key); };
const has = (name) => fs.existsSync(`${scene.mac}/${name}`);
async function open(tab) {
  await press(String(['overview', 'findings', 'components', 'history'].indexOf(tab) + 1));
  await page.locator(`nav a[href="#${tab}"][aria-current]`).waitFor();
}
async function search(text) {
  await press('/');
  await page.getByLabel('Search').fill(text);
  await press('Enter');
}
async function applyAndClose(label) {
  await button(label).click();
  await page.getByText('✓ Done').first().waitFor();
  await button('Applying').waitFor({ state: 'detached' });
  await button('Close').click();
}
async function markupStaysText() {
  for (const tab of ['findings', 'components']) {
    await open(tab);
    await page.getByText(scene.markup, { exact: true }).waitFor();
    assert.equal(await page.locator('#app script, #app img').count(), 0);
  }
  assert.equal(await page.title(), 'hsync review');
}

await page.goto(scene.url);
await page.getByRole('heading', { name: 'Red on mac and pc' }).waitFor();
assert.ok(!page.url().includes('token'));
await markupStaysText();

// Filters
await open('findings');
assert.equal((await rows()).length, 3);
for (const [filter, value, want] of [['host', 'mac', 2], ['severity', 'high', 2], ['kind', 'agent', 1], ['route', 'owner', 3]]) {
  await page.getByLabel(filter, { exact: true }).selectOption(value);
  assert.equal((await rows()).length, want, filter);
  await button('Clear').click();
}

await page.locator('.row-summary').first().click();
await press('j', 'j', 'k');
assert.equal(await page.locator('.row').nth(1).getAttribute('aria-current'), 'true');

// A redraw, which news from a host can bring at any moment, keeps what is selected in the search box.
await search('twin');
await page.getByLabel('Search').selectText();
await page.evaluate('draw()');
await press('x');
assert.equal(await page.getByLabel('Search').inputValue(), 'x');
await press('Enter');

// Single decisions, by keyboard and by mouse
await search('no name');
assert.deepEqual(await rows(), ['agents/scout.md:1']);
await press('f');
await search('twin');
await press('w');
await page.getByLabel('Why is this acceptable').fill('only the Mac needs it');
await press('Enter');
await search('trap');
await button('Later').click();
await open('components');
await search('notes');
await press('p');

// In bulk
await search('skill/old');
await press('X', 'a');
await button('Apply 4 decisions').waitFor();
await page.reload();
await button('Apply 4 decisions').click();
await page.locator('dialog .line.added', { hasText: 'name: scout' }).waitFor();
await page.getByText('Tick it to say yes').nth(1).waitFor();
assert.ok(!has('hsync.toml'), 'a plan changes nothing');
await page.getByLabel(/^Archive skill\/old(?!er)/).check();
await applyAndClose('Apply 3 steps');
assert.match(fs.readFileSync(`${scene.mac}/agents/scout.md`, 'utf8'), /name: scout/);
assert.match(fs.readFileSync(`${scene.mac}/hsync.toml`, 'utf8'), /only the Mac needs it/);
assert.deepEqual([has('skills/old'), has('skills/older')], [false, true]);
await button('Apply 1 decision').click();
await page.getByLabel('Archive skill/older').check();
await applyAndClose('Apply 1 step');

await open('history');
await page.getByRole('button', { name: 'Restore skill/old', exact: true }).click();
await applyAndClose('Apply 1 step');
assert.deepEqual([has('skills/old/SKILL.md'), has('skills/older')], [true, false]);

// It follows another host unasked.
await open('overview');
await page.getByRole('heading', { name: 'Red on pc' }).waitFor();
fs.copyFileSync(`${scene.mac}/agents/scout.md`, `${scene.pc}/agents/scout.md`);

// It is not green while something waits, and a file's name stays text.
const trap = 'skills/<img src=x onerror=alert(1)>';
await page.getByRole('heading', { name: 'Not everything is everywhere' }).waitFor();
await page.locator('.waits li', { hasText: '1 change waiting for mac' }).getByText('skill/older').waitFor();
assert.equal(await page.getByText('✓ Green').count(), 0);
fs.renameSync(`${scene.pc}/skills/older`, `${scene.pc}/${trap}`);
await page.locator('.waits').getByText('<img src=x').waitFor();
assert.equal(await page.locator('#app img').count(), 0);
fs.rmSync(`${scene.pc}/${trap}`, { recursive: true });
await page.getByRole('heading', { name: '1 change waiting for pc' }).waitFor();
fs.copyFileSync(`${scene.mac}/hsync.toml`, `${scene.pc}/hsync.toml`);
await page.getByRole('heading', { name: 'Green on every host' }).waitFor();
await page.getByText('Nothing is waiting').waitFor();

// The file is the same view, with nothing to decide.
await page.goto(pathToFileURL(scene.file).href);
await page.getByRole('heading', { name: 'Red on mac and pc' }).waitFor();
await markupStaysText();
assert.equal(await page.locator('.choices, input[type=checkbox], button.primary').count(), 0);
assert.deepEqual(complaints, []);

// Another origin fails even with the token, and cannot frame the page.
const other = http.createServer((_, response) => response.setHeader('Content-Type', 'text/html').end(`<iframe src="${scene.url}"></iframe>`));
await new Promise((listening) => other.listen(0, '127.0.0.1', listening));
await page.goto(`http://127.0.0.1:${other.address().port}/`);
const outcomes = await page.evaluate(([url, token]) => Promise.allSettled([
  fetch(url, { method: 'POST', headers: { Authorization: 'Bearer ' + token }, body: '[{"subject":"component/skill/trap","choice":"archive"}]' }),
  fetch(url, { method: 'POST', mode: 'no-cors', body: '[{"subject":"component/skill/trap","choice":"archive"}]' }),
]).then((all) => all.map((outcome) => outcome.status)), [origin + '/api/decide', hash.split('=')[1]]);
assert.deepEqual(outcomes, ['rejected', 'rejected']);
assert.equal(await page.frames()[1].locator('#app').count(), 0);

other.close();
await browser.close();
