// Takes the files that are dropped or pasted on an element. It needs no framework, and works above every painter.

export interface FileListener {
  files(files: File[]): void;
  notice(text: string): void;
}

/** The one kind of image that every browser's clipboard gives. */
const PNG = 'image/png';

const hasFiles = ({ dataTransfer }: DragEvent): boolean => dataTransfer?.types.includes('Files') ?? false;

/** An office program copies a picture of its text along with the text. A file manager copies the files' names. */
function isTextPaste(data: DataTransfer): boolean {
  const names = Array.from(data.files, ({ name }) => name);
  const lines = data.getData('text/plain').split(/[\r\n]+/);
  const isAboutFile = (line: string): boolean => /^file:/.test(line) || names.some((name) => line.endsWith(name));
  return names.length === 0 || lines.some((line) => line.trim() !== '' && !isAboutFile(line));
}

/** The browser may ask the person first. If it refuses, there is no image. */
export async function clipboardImages(): Promise<File[]> {
  const items = (await navigator.clipboard?.read().catch(() => [])) ?? [];
  const images = items.filter(({ types }) => types.includes(PNG));
  return Promise.all(images.map(async (item) => new File([await item.getType(PNG)], 'image.png')));
}

function deliver(event: Event, data: DataTransfer, listener: FileListener): void {
  event.preventDefault();
  event.stopPropagation();
  const folder = Array.from(data.items, (item) => item.webkitGetAsEntry()).find((entry) => entry?.isDirectory);
  if (folder) listener.notice(`${folder.name} is a folder. Attach its files, or an archive of it.`);
  else if (data.files.length > 0) listener.files([...data.files]);
}

/** The element has the class `is-drop-target` while files are dragged over it. */
export function acceptFiles(element: HTMLElement, listener: FileListener, signal: AbortSignal): void {
  const options = { capture: true, signal };
  const mark = (isTarget: boolean): void => void element.classList.toggle('is-drop-target', isTarget);
  function drag(event: DragEvent): void {
    if (!hasFiles(event)) return;
    event.preventDefault();
    mark(true);
  }
  function drop(event: DragEvent): void {
    mark(false);
    if (event.dataTransfer && hasFiles(event)) deliver(event, event.dataTransfer, listener);
  }
  async function paste(event: ClipboardEvent): Promise<void> {
    const data = event.clipboardData;
    if (data && !isTextPaste(data)) return deliver(event, data, listener);
    if (data?.getData('text/plain') !== '') return;
    // Ctrl+Shift+V is the browser's "paste as plain text", whose event leaves out an image.
    event.stopPropagation();
    const images = await clipboardImages();
    if (images.length > 0) listener.files(images);
  }
  element.addEventListener('dragenter', drag, options);
  element.addEventListener('dragover', drag, options);
  element.addEventListener('dragleave', () => mark(false), options);
  element.addEventListener('drop', drop, options);
  element.addEventListener('paste', paste, options);
}

/** A browser would leave the page to show a file that is dropped where nothing takes it. */
export function ignoreStrayDrops(): void {
  function refuse(event: DragEvent): void {
    if (event.defaultPrevented || !event.dataTransfer || !hasFiles(event)) return;
    event.preventDefault();
    event.dataTransfer.dropEffect = 'none';
  }
  addEventListener('dragover', refuse);
  addEventListener('drop', refuse);
}
