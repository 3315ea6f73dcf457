import { expect, test } from "vitest";
import { result, state, table } from "../testing/states";
import { tellApart, tellSeatsApart } from "./names";

test.each([
  ["Ana,Bia,Ana,Anabela", "Ana (1),Bia,Ana (3),Anabela"],
  ["João,joao,JOÃO,Jo", "João (1),joao (2),JOÃO (3),Jo"],
  [
    "Maria Clara Silva,Maria Clara Souza,Maria,Mário",
    "Maria Clara Silva (1),Maria Clara Souza (2),Maria,Mário",
  ],
  ["Mariana,Maria Clara,Marina,Marisa", "Mariana (1),Maria Clara (2),Marina,Marisa"],
  ["Ana,Ana,Ana (2),Bia", "Ana (1),Ana (2),Ana (2) (3),Bia"],
])("%s are shown as %s", (names, shown) => {
  expect(tellSeatsApart(names.split(",")).join()).toBe(shown);
});

test("watchers, reservations and bots are told apart too", () => {
  const sent = state(table(["p1:Ana", "p2:Tatu", "Sabiá", "Tatu", "p3:Ana", "p4:Ana"]));
  Object.assign(sent.room.people[3] ?? {}, { reserved: 3 });
  const { seats, people } = tellApart(sent).room;
  expect(seats.map(({ name }) => name)).toEqual(["Ana (1)", "Tatu (2)", "Sabiá", "Tatu (4)"]);
  expect(people.map(({ name }) => name)).toEqual(["Ana (1)", "Tatu (2)", "Ana (2)", "Ana (3)"]);
  expect(seats[2]?.reserved_by).toBe("Ana (3)");
});

test("someone who has left is told from the namesake who took their seat", () => {
  const { room } = tellApart(
    state({ ...table(["p1:Ana", "p3:Bia", "Sabiá", "Tatu"]), ...result() }),
  );
  expect([room.seats[1]?.name, room.result?.players[1]?.name]).toEqual(["Bia (2)", "Bia (3)"]);
});
