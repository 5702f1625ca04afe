// Takes the files that are dropped or pasted on an element. It needs no framework, and works above every painter.

export interface FileListener {
  files(files: File[]): void;
  notice(text: string): void;
}

const hasFiles = ({ dataTransfer }: DragEvent): boolean => dataTransfer?.types.includes('Files') ?? false;

/** An office program copies a picture of its text along with the text. A file manager copies the files' names. */
function isTextPaste(data: DataTransfer): boolean {
  const names = Array.from(data.files, ({ name }) => name);
  const lines = data.getData('text/plain').split(/[\r\n]+/);
  const isAboutFile = (line: string): boolean => /^file:/.test(line) || names.some((name) => line.endsWith(name));
  return names.length === 0 || lines.some((line) => line.trim() !== '' && !isAboutFile(line));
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
  function paste(event: ClipboardEvent): void {
    if (event.clipboardData && !isTextPaste(event.clipboardData)) deliver(event, event.clipboardData, listener);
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
