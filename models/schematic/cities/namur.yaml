# A sketch of Namur, not a map. Positions are rough, to a few hundred metres; residents, jobs and gateway
# weights are our own estimates; the local streets are generated.
name: Namur

places:
  gare: [4.8620, 50.4695]
  leopold: [4.8700, 50.4685]
  omalius: [4.8540, 50.4680]
  ardennes: [4.8740, 50.4665]
  ilon: [4.8670, 50.4632]
  grognon: [4.8660, 50.4598]
  plante: [4.8625, 50.4570]
  jambes: [4.8715, 50.4545]
  materne: [4.8810, 50.4590]
  acinapolis: [4.8880, 50.4540]
  salzinnes: [4.8490, 50.4600]
  saint_servais: [4.8440, 50.4750]
  bomel: [4.8640, 50.4760]
  saint_nicolas: [4.8830, 50.4705]
  grands_malades: [4.8990, 50.4705]
  enhaive: [4.8990, 50.4620]
  bouge: [4.8880, 50.4810]
  belgrade: [4.8220, 50.4730]
  vedrin: [4.8700, 50.4980]
  champion: [4.8990, 50.4950]
  erpent: [4.9040, 50.4450]
  wepion: [4.8610, 50.4280]
  dave: [4.8830, 50.4280]
  bauce: [4.8080, 50.4470]
  to_brussels: [4.8600, 50.5270]
  to_luxembourg: [4.9620, 50.4160]
  to_mons: [4.7850, 50.4990]
  to_liege: [4.9580, 50.5240]
  to_gembloux: [4.7980, 50.5130]
  to_nivelles: [4.7850, 50.4780]
  to_leuven: [4.9090, 50.5280]
  to_hannut: [4.9580, 50.4960]
  to_andenne: [4.9620, 50.4680]
  to_marche: [4.9330, 50.4150]
  to_dinant: [4.8720, 50.4130]
  to_charleroi: [4.7850, 50.4390]

rivers:
  Meuse:
    width: 120
    course: [[4.879, 50.411], [4.872, 50.426], [4.862, 50.438], [4.861, 50.449], [4.867, 50.4560],
             [4.872, 50.4612], [4.881, 50.4650], [4.899, 50.4663], [4.925, 50.4670], [4.965, 50.4740]]
  Sambre:
    width: 45
    course: [[4.783, 50.444], [4.806, 50.451], [4.824, 50.453], [4.833, 50.461], [4.842, 50.4680],
             [4.851, 50.4650], [4.858, 50.4615], [4.866, 50.4615], [4.872, 50.4612]]

motorways:
  E411:
    course: [to_brussels, [4.882, 50.512], [4.908, 50.497], [4.921, 50.482], [4.926, 50.467],
             [4.932, 50.448], [4.944, 50.431], to_luxembourg]
    interchanges: [E42, Chaussée de Louvain, Route de Hannut, Chaussée de Liège]
  E42:
    course: [to_mons, [4.830, 50.505], [4.882, 50.513], [4.920, 50.518], to_liege]
    interchanges: [Route de Gembloux, Chaussée de Perwez]

roads:
  Boulevards de la Corbeille: {lanes: 2, course: [omalius, gare, leopold, ardennes]}
  Quais de Sambre: {course: [omalius, [4.8590, 50.4640], ilon, ardennes]}
  Rue de Fer: {course: [gare, [4.8650, 50.4665], ilon]}
  Pont de France: {course: [ilon, grognon, plante]}
  Pont de Jambes: {course: [plante, jambes]}
  Pont des Ardennes: {lanes: 2, course: [ardennes, materne, acinapolis]}
  Pont des Grands Malades: {course: [bouge, [4.896, 50.476], grands_malades, enhaive, acinapolis]}
  Pont de Salzinnes: {lanes: 2, course: [omalius, salzinnes]}
  Pont de Bauce: {course: [bauce, [4.809, 50.456], [4.818, 50.463], belgrade]}
  Pont de Wépion: {course: [wepion, dave]}
  Avenue Materne: {course: [jambes, materne]}
  Route de la Citadelle: {course: [salzinnes, [4.850, 50.454], [4.855, 50.4565], plante]}
  Boulevard du Nord: {course: [saint_servais, [4.854, 50.477], bomel, [4.876, 50.475], saint_nicolas]}
  Avenue Albert Ier: {course: [ardennes, saint_nicolas, grands_malades, [4.914, 50.4715], [4.938, 50.4745]]}
  Route de Gembloux: {lanes: 2, course: [omalius, saint_servais, [4.830, 50.485], [4.812, 50.498], to_gembloux]}
  Chaussée de Nivelles: {course: [saint_servais, [4.834, 50.4725], belgrade, [4.803, 50.474], to_nivelles]}
  Chaussée de Perwez: {course: [saint_servais, [4.846, 50.487], [4.849, 50.499], [4.846, 50.516]]}
  Route de Vedrin: {course: [gare, bomel, [4.865, 50.487], vedrin]}
  Route de Saint-Marc: {course: [[4.846, 50.487], [4.858, 50.495], vedrin, [4.885, 50.498], champion]}
  Chaussée de Louvain: {lanes: 2, course: [leopold, [4.879, 50.4755], bouge, champion, [4.904, 50.508], to_leuven]}
  Route de Hannut: {lanes: 2, course: [bouge, [4.905, 50.482], [4.930, 50.486], to_hannut]}
  Chaussée de Liège: {lanes: 2, course: [materne, enhaive, [4.915, 50.461], [4.940, 50.462], to_andenne]}
  Chaussée de Marche: {lanes: 2, course: [acinapolis, erpent, [4.917, 50.431], to_marche]}
  Route de Loyers: {course: [erpent, [4.921, 50.446], [4.944, 50.452], [4.940, 50.462]]}
  Rue de Dave: {course: [jambes, [4.871, 50.446], [4.874, 50.437], dave]}
  Route de Géronsart: {course: [[4.871, 50.446], [4.886, 50.444], erpent]}
  Chaussée de Dinant: {course: [plante, [4.856, 50.449], [4.855, 50.438], wepion, to_dinant]}
  Chaussée de Charleroi: {course: [salzinnes, [4.838, 50.456], [4.826, 50.449], bauce, to_charleroi]}
  Route de Malonne: {course: [bauce, [4.806, 50.436], [4.830, 50.430], wepion]}

districts:
  Centre: {at: [4.8645, 50.4665], radius: 750, block: 95, residents: 7000, jobs: 15000, signalled: true}
  Jambes: {at: [4.877, 50.456], radius: 750, block: 110, residents: 12000, jobs: 8000, signalled: true}
  Salzinnes: {at: [4.846, 50.461], radius: 720, block: 110, residents: 9000, jobs: 5000}
  Saint-Servais: {at: [4.842, 50.478], radius: 800, block: 120, residents: 9500, jobs: 3000}
  Bomel: {at: [4.865, 50.477], radius: 680, block: 115, residents: 5500, jobs: 1500}
  Herbatte: {at: [4.884, 50.472], radius: 600, block: 115, residents: 3500, jobs: 2000}
  Bouge: {at: [4.890, 50.483], radius: 850, residents: 5500, jobs: 4500}
  Enhaive: {at: [4.896, 50.458], radius: 680, block: 125, residents: 4500, jobs: 3000}
  Velaine: {at: [4.877, 50.444], radius: 680, residents: 4500, jobs: 800}
  La Plante: {at: [4.851, 50.450], radius: 620, residents: 3000, jobs: 700}
  Belgrade: {at: [4.823, 50.473], radius: 750, residents: 5000, jobs: 1800}
  Flawinne: {at: [4.812, 50.459], radius: 650, block: 150, residents: 4000, jobs: 600}
  Malonne: {at: [4.806, 50.440], radius: 750, block: 165, residents: 5500, jobs: 1200}
  Wépion: {at: [4.856, 50.430], radius: 850, block: 160, residents: 6500, jobs: 1400}
  Dave: {at: [4.884, 50.429], radius: 480, block: 150, residents: 1600, jobs: 700}
  Erpent: {at: [4.905, 50.445], radius: 750, block: 150, residents: 4000, jobs: 1800}
  Naninne: {at: [4.920, 50.427], radius: 550, block: 175, residents: 1700, jobs: 3000}
  Loyers: {at: [4.945, 50.453], radius: 480, block: 155, residents: 1700, jobs: 300}
  Beez: {at: [4.912, 50.473], radius: 500, residents: 1700, jobs: 600}
  Vedrin: {at: [4.870, 50.496], radius: 850, block: 155, residents: 7000, jobs: 800}
  Champion: {at: [4.896, 50.494], radius: 520, block: 150, residents: 2000, jobs: 900}
  Saint-Marc: {at: [4.850, 50.492], radius: 520, block: 150, residents: 1700, jobs: 300}
  Rhisnes: {at: [4.818, 50.493], radius: 560, block: 180, residents: 900, jobs: 3000}
  Boninne: {at: [4.942, 50.490], radius: 480, block: 160, residents: 1300, jobs: 200}

gateways:
  to_brussels: 10
  to_luxembourg: 8
  to_mons: 9
  to_liege: 8
  to_gembloux: 2
  to_nivelles: 1
  to_leuven: 1.5
  to_hannut: 1.2
  to_andenne: 1.5
  to_marche: 2.5
  to_dinant: 1.5
  to_charleroi: 1.8
