// The app that the guide's reader already has. The guide's routes are added to the end of this file.
import express from "express";

const app = express().set("view engine", "ejs").set("views", import.meta.dirname);
const users = {
  ana: { id: "ana", email: "ana@example.com" },
  mallory: { id: "mallory", email: "ana@example.com" },
  bo: { id: "bo", email: "Bo.B@Example.com" },
};
const verified = [];
const db = { verify: async (proof) => verified.push(proof.user_id) };

// A browser's User-Agent stands in for its session.
function requireUser(req, res, next) {
  req.user = users[req.get("User-Agent")];
  next();
}

app.get("/", (req, res) => res.send(`<!doctype html><title>App</title>Verified: [${verified}]`));
app.listen(process.env.PORT, "127.0.0.1", () => console.log("listening"));
