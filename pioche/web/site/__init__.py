"""The app as static files: `build` writes them, and `engine` runs in the browser, on Pyodide."""
