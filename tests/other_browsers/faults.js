// Goes wrong once in each way that watch.js notices. It is a file, because Firefox tells the page
// nothing of what a driver's script throws.
console.error("logged");
document.body.setAttribute("style", "color: red");
document.body.append(Object.assign(new Image(), { src: "/missing.png" }));
Promise.reject(new Error("rejected"));
throw new Error("thrown");
