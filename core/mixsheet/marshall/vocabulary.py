"""The words of Marshall headings, grouped by meaning.

Words are written without accents, in lower case; an underscore joins the words of a phrase. English, Spanish,
Portuguese, Indonesian, Turkish, French and Chinese share each list.
"""

# A symbol settles the quantity, whatever harmless words stand around it.
SYMBOLS = {
    "Pb": "pb wb",
    "Pb_by_aggregate": "wa pagg 油石比",
    "Ps": "ps",
    "Pbe": "pbe",
    "Gmb": "gmb dp mva",
    "Gmm": "gmm dmt tmd mtd mvr dt gt",
    "Gsb": "gsb",
    "Gse": "gse gef",
    "Gb": "gb ga_aspal",
    "Va": "va vtm vim vv vh av",
    "VMA": "vma vam vmg",
    "VFA": "vfa vfb vfwa rbv vllca vf",
    "marshall_quotient": "mq",
    "tensile_strength_ratio": "tsr itsr",
    "P200": "p200",
    "NMAS": "nmas nmps",
}

MEANINGS = {
    "binder": "binder bitumen bit bituminous asphalt ac asfalto asfaltico betun ligante cap ca betume aspal "
    "bitum asfalt bitume liant 沥青",
    "content": "content contenido teor kadar teneur orani icerigi 含量 用量",
    "share": "percent percentage pct porcentaje porcentagem pourcentage persen yuzdesi 率",
    "aggregate": "aggregate aggregates agg aggr agregado agregados agr aridos arido agregat agrega "
    "agregaya granulats granulat ppc stone s_a 矿料 集料 合成",
    "mix": "mix mixture mezcla mistura campuran karisim melange enrobe s_m 混合料",
    "effective": "effective eff efectivo efectiva efetivo efetiva efektif 有效",
    "mass": "mass weight wt peso massa masa berat agirlik agirligi poids masse 质量",
    "air": "air wair aire ar no_ar udara havada havadaki 空气中 空中",
    "dry": "dry seco seca kering kuru sec 干燥",
    "water": "water submerged immersed agua sumergido sumergida imerso imersa submerso submersa "
    "dalam_air di_air suda sudaki eau 水中",
    "ssd": "ssd wssd "
    "sss ddy saturated surface_dry saturado saturada superficie_seca superficial_seco "
    "superficialmente_seco superficialmente_seca jenuh kering_permukaan doygun_yuzey doygun sature 表干",
    "density": "density dens spec_grav spec_gravity sp_gr "
    "gravity grav sg spgr unit_weight unit_wt densidad "
    "gravedad peso_unitario peso_especifico densidade massa_especifica berat_jenis berat_isi bj kepadatan "
    "ozgul_agirlik ozgul_agirligi yogunluk densite masse_volumique 密度",
    "bulk": "bulk aparente apparente pratik 毛体积",
    "maximum": "max maximum peak ultimate maxima maximo maks maksimum maximale 最大",
    "theoretical": "theoretical theo theor rice teorica teorico teoritis teorik theorique reelle 理论",
    "voids": "voids void vacios huecos vazios vaz volume_de_vazios rongga bosluk boslugu vides 空隙 间隙",
    "mineral": "mineral minerales",
    "filled": "filled llenos llenados rellenos cheio cheios preenchidos terisi dolu remplis saturation "
    "relacao_betume 饱和度",
    "volume": "volume vol volumen hacim isi 体积",
    "height": "height ht thickness thk altura espesor espessura tebal tinggi yukseklik yuksekligi hauteur "
    "epaisseur 高度 厚度",
    "diameter": "diameter dia diam diametro diametre 直径",
    "stability": "stability stab estabilidad estabilidade estab stabilitas stabilite force_de_rupture "
    "稳定度 稳定度ms",
    "load": "load carga beban",
    "flow": "flow deformation flujo fluencia deformacion kelelehan pelelehan akma fluage 流值 流值fl",
    "corrected": "corrected corr adjusted adj corregida corregido corrigida corrigido corrig terkoreksi "
    "disesuaikan duzeltilmis corrigee corrige after_correction setelah_koreksi",
    "raw": "raw uncorrected unadjusted uncorr un_corrected not_corrected before_correction "
    "without_correction sin_corregir sem_correcao sebelum_koreksi",
    "measured": "measured observed obs read actual medida medido leida lida encontrada "
    "dibaca olculen mesuree 实测",
    "reading": "reading lectura leitura bacaan pembacaan okuma lecture 读数",
    "dial": "dial gauge ring proving anillo anel arloji",
    "calibration": "calibration constant constante calibracion kalibrasi kalibrasyon",
    "correction": "correction correlation correccion correcao koreksi korelasi duzeltme 修正",
    "factor": "factor coefficient fator angka faktor faktoru kts katsayisi coef 系数",
    "ratio": "ratio index",
    "quotient": "quotient stiffness cociente rigidez hasil_bagi 模数",
    "retained": "retained residual retenida sisa 残留",
    "soaked": "soaked conditioned immersion rendaman 24_h 24_hr 24_hours 48_h 浸水",
    "loss": "loss perdida",
    "tensile": "tensile_strength",
    "passing": "passing pass pasa passa passante lolos",
    "fine_sieve": "0.075 0.074 no_200 75_um 75_micron",
    "dust": "dust filler",
    "nominal": "nominal",
    "size": "size",
    "design": "design target",
    "blows": "blows golpes tumbukan darbe coups 击实次数",
    "specimen": "specimen specimens sample briquette briqueta probeta muestra cp corpo_de_prova amostra "
    "benda_uji sampel briket numune eprouvette echantillon 试件",
    "number": "no nr num number id ref code name label numero nomor sl sr serial 编号 序号",
    "set": "set group 组号",
    "lot": "lot lote",
    "course": "course layer pavement_layer capa camada lapis lapisan tabaka couche 结构层 结构层位 层位",
    "type": "type tipo jenis 类型",
    "contractor": "contractor contratista empreiteira kontraktor yuklenici 施工单位",
    "plant": "plant planta usina plent 拌合站 拌和站",
    "date": "date fecha data tanggal tgl tarih tarihi 日期",
    "pa": "pa",
    "surface": "surface",
    "mean": "mean average avg ave promedio media rata_rata rerata ortalama moyenne 平均值 平均",
    # Words that make a heading something other than a measurement of the Marshall specimen.
    "other": "jmf job spec specs specification specified limit limits min minimum required requirement "
    "tolerance deviation dev diff difference sd std cv error optimum opt obc oac predicted prediction "
    "derived as_read estimated core cores field situ wet apparent "
    "absorbed absorption loose flask pycnometer rap virgin added coarse fine grade lower upper check "
    "status vcb vb vbe compaction relative_compaction previous campo lapangan absorbido "
    "penyerapan 表观 粗集料 细集料",
}

# Words that change nothing.
FILLERS = """
sampling sampled casting cast 30_min 40_min
of in the by at and with to for per on as total value values result results test tested testing lab
laboratory marshall specific sp relative compacted obtained cement combined blend blended face each side
extracted extraction sieve units unit div divisions calculated calc final oven hot hma deg oc de
del la el en al por con do da dos das na em ao com a o e especifica especifico gramas cemento di dalam
terhadap hasil uji gabungan alat nilai gore du des le les l d dans sur degre 相对
sobre thd ensayo muestreo ensaio moldagem coleta pengujian deney essai 试验 成型 取样 马歇尔
"""
