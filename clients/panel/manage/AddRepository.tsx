import { useState } from "preact/hooks";
import { Failure } from "../../shared/protocol";
import { usePanel } from "../context";

export function AddRepository({ onAdded }: { onAdded: () => void }) {
  const { bridge, t, report } = usePanel();
  const [url, setUrl] = useState("");
  const [branches, setBranches] = useState("");
  const [refusal, setRefusal] = useState("");

  const submit = (event: Event) => {
    event.preventDefault();
    const adding = bridge.request("request_repository_add", {
      repoUrl: url.trim(),
      branches: branches.split(/[\s,，]+/).filter(Boolean),
    });
    adding.then(
      () => {
        setUrl("");
        setBranches("");
        setRefusal("");
        report(adding, t.added);
        onAdded();
      },
      (error: unknown) => setRefusal(Failure.from(error).message),
    );
  };

  return (
    <form class="form" onSubmit={submit}>
      <label class="grow">
        {t.repositoryUrl}
        <input
          required
          spellcheck={false}
          placeholder="https://git.example.com/team/project.git"
          value={url}
          onInput={(event) => setUrl(event.currentTarget.value)}
        />
      </label>
      <label>
        {t.extraBranches}
        <input
          spellcheck={false}
          placeholder="develop, release/*"
          value={branches}
          onInput={(event) => setBranches(event.currentTarget.value)}
        />
      </label>
      <button class="button primary">{t.add}</button>
      {refusal && (
        <p class="banner error" role="alert">
          {refusal}
        </p>
      )}
    </form>
  );
}
