// Starts a batch, from a prefix of the store or from files on this computer.

import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { count } from "../format.js";
import { action, eachAtOnce, report } from "../tasks.js";
import { card, picker } from "./widgets.js";

const REFUSED_PHOTO = [413, 415, 422];

export function batchStart(refresh) {
  const source = h("input", { required: true, placeholder: "s3://archive/2027-01-01/" });
  const note = h("p.faint", { hidden: true, role: "status" });
  const say = (...text) => (fill(note, text).hidden = false);

  async function fromStore() {
    const [, bucket, prefix] = source.value.trim().match(/^(?:s3:\/\/([^/]+)\/?)?(.*)$/);
    await api("POST", "batches", { json: { bucket, prefix } });
    source.value = "";
    await refresh();
  }

  const send = (files) => upload(files, say).catch(report).then(refresh).catch(report);
  const sendPhotos = (files) => photosOfFolder(files).then(send, report);
  return card(
    "Start a batch",
    h(
      "form.fields",
      { onsubmit: action(fromStore) },
      h("label.wide", "Photos in the store", source),
      h("button.primary", "Start"),
      picker("Upload photos", {}, send),
      picker("Upload a folder", { webkitdirectory: true }, sendPhotos),
    ),
    note,
  );
}

async function photosOfFolder(files) {
  const { suffixes, system_folders: system } = await api("GET", "photo-names");
  const isHidden = (name) => name.startsWith(".") || system.includes(name);
  return files.filter((file) => {
    const [, ...names] = file.webkitRelativePath.toLowerCase().split("/");
    return !names.some(isHidden) && suffixes.some((suffix) => names.at(-1).endsWith(suffix));
  });
}

async function upload(files, say) {
  if (!files.length) return say("There are no photos there.");
  const { id } = await api("POST", "batches", { json: { upload: true } });
  const leftOut = [];
  let sent = 0;
  try {
    await eachAtOnce(files, async (body) => {
      const file = body.webkitRelativePath || body.name;
      try {
        await api("POST", `batches/${id}/photos`, { query: { file }, body });
        say(`Uploading: ${count(++sent)} of ${count(files.length)}. Keep this tab open.`);
      } catch (error) {
        if (!REFUSED_PHOTO.includes(error.status)) throw error;
        leftOut.push(`${file} (${error.message})`);
      }
    });
  } catch (error) {
    say("The upload was broken off, so its batch will not start.");
    await api("POST", `batches/${id}/cancel`);
    throw error;
  }
  await api("POST", `batches/${id}/start`);
  say(`Uploaded: ${count(sent)}.`, leftOut.length > 0 && ` Left out: ${leftOut.join(", ")}`);
}
