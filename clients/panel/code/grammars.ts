import { refractor } from "refractor/core";
import bash from "refractor/bash";
import c from "refractor/c";
import clojure from "refractor/clojure";
import cmake from "refractor/cmake";
import cpp from "refractor/cpp";
import csharp from "refractor/csharp";
import css from "refractor/css";
import dart from "refractor/dart";
import diff from "refractor/diff";
import docker from "refractor/docker";
import elixir from "refractor/elixir";
import erlang from "refractor/erlang";
import go from "refractor/go";
import graphql from "refractor/graphql";
import groovy from "refractor/groovy";
import haskell from "refractor/haskell";
import hcl from "refractor/hcl";
import ini from "refractor/ini";
import java from "refractor/java";
import javascript from "refractor/javascript";
import json from "refractor/json";
import jsx from "refractor/jsx";
import julia from "refractor/julia";
import kotlin from "refractor/kotlin";
import less from "refractor/less";
import lua from "refractor/lua";
import makefile from "refractor/makefile";
import markdown from "refractor/markdown";
import markup from "refractor/markup";
import objectivec from "refractor/objectivec";
import perl from "refractor/perl";
import php from "refractor/php";
import powershell from "refractor/powershell";
import properties from "refractor/properties";
import protobuf from "refractor/protobuf";
import python from "refractor/python";
import r from "refractor/r";
import ruby from "refractor/ruby";
import rust from "refractor/rust";
import scala from "refractor/scala";
import scss from "refractor/scss";
import solidity from "refractor/solidity";
import sql from "refractor/sql";
import swift from "refractor/swift";
import toml from "refractor/toml";
import tsx from "refractor/tsx";
import typescript from "refractor/typescript";
import yaml from "refractor/yaml";
import zig from "refractor/zig";

// prettier-ignore
const GRAMMARS = [
  bash, c, clojure, cmake, cpp, csharp, css, dart, diff, docker, elixir, erlang, go, graphql, groovy, haskell, hcl,
  ini, java, javascript, json, jsx, julia, kotlin, less, lua, makefile, markdown, markup, objectivec, perl, php,
  powershell, properties, protobuf, python, r, ruby, rust, scala, scss, solidity, sql, swift, toml, tsx, typescript,
  yaml, zig,
];
for (const grammar of GRAMMARS) refractor.register(grammar);

// The index's language names that Prism knows by another.
refractor.alias({
  cpp: ["c++", "cuda", "glsl"],
  csharp: ["c#"],
  markup: ["vue", "svelte", "astro", "jsp", "razor", "freemarker", "velocity", "jinja"],
  objectivec: ["objective-c"],
  python: ["cython", "starlark"],
});

export { refractor };
